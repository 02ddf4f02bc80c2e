#pragma once

// Elementary functions with the same bits on every system, so that a seed gives the same events there. A system's own
// round their last bit as they please. These use only the operations that IEEE 754 defines exactly, and are good to a
// few units of 1e-16 for the arguments of a simulation.

#include <cmath>

namespace kreco::simulation::portable {

double exp(double x);
double log(double x);
double sin(double x);
double cos(double x);
double atan(double x);
double atan2(double y, double x);
double log1p(double x);

inline double squared(double x) { return x * x; }
inline double hypot(double x, double y, double z = 0) { return std::sqrt(x * x + y * y + z * z); }
/// For x above 0.
inline double pow(double x, double power) { return exp(power * log(x)); }
inline double tan(double x) { return sin(x) / cos(x); }
inline double asin(double x) { return atan(x / std::sqrt((1 - x) * (1 + x))); }
inline double sinh(double x) { return (exp(x) - exp(-x)) / 2; }
inline double cosh(double x) { return (exp(x) + exp(-x)) / 2; }

}  // namespace kreco::simulation::portable
