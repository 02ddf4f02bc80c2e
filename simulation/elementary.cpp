#include "kreco/simulation/elementary.hpp"

#include <numbers>

namespace kreco::simulation::portable {
namespace {

// Each constant in two parts. The first has so few bits that its multiples are exact.
constexpr double ln2_head = 0x1.62e42fee00000p-1;  // NOLINT(modernize-use-std-numbers)
constexpr double ln2_tail = 0x1.a39ef35793c76p-33;
constexpr double right_angle_head = 0x1.921fb54400000p+0;
constexpr double right_angle_tail = 0x1.0b4611a626331p-34;

/// The first terms of a power series.
template <int Terms>
struct Series {
  double coefficients[Terms]{};

  constexpr explicit Series(double (*coefficient)(int)) {
    for (int n = 0; n < Terms; ++n) coefficients[n] = coefficient(n);
  }

  /// Horner's rule in two chains, which run side by side.
  double operator()(double x) const {
    static_assert(Terms % 2 == 0);
    const double square = x * x;
    double even = coefficients[Terms - 2];
    double odd = coefficients[Terms - 1];
#pragma GCC unroll 8
    for (int n = Terms - 4; n >= 0; n -= 2) {
      even = even * square + coefficients[n];
      odd = odd * square + coefficients[n + 1];
    }
    return even + odd * x;
  }
};

constexpr double factorial(int n) {
  double product = 1;
  for (int factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

constexpr Series<14> exp_series([](int n) { return 1 / factorial(n); });
// In x^2 these are cosh x, sinh x / x and atanh x / x. In -x^2 they are cos x, sin x / x and atan x / x.
constexpr Series<10> cos_series([](int n) { return 1 / factorial(2 * n); });
constexpr Series<8> sin_series([](int n) { return 1 / factorial(2 * n + 1); });
constexpr Series<12> atan_series([](int n) { return 1.0 / (2 * n + 1); });

/// The sine of x plus so many right angles.
double turned_sine(double x, double right_angles) {
  const double whole = std::rint(x * 2 * std::numbers::inv_pi);
  const double rest = x - whole * right_angle_head - whole * right_angle_tail;
  const double quadrant = whole + right_angles - 4 * std::floor((whole + right_angles) / 4);
  const double value = quadrant == 0 || quadrant == 2 ? rest * sin_series(-rest * rest) : cos_series(-rest * rest);
  return quadrant < 2 ? value : -value;
}

}  // namespace

double exp(double x) {
  if (!(std::abs(x) < 750)) return std::exp(x);  // 0, infinity or NaN
  const double twos = std::rint(x * std::numbers::log2e);
  return std::ldexp(exp_series(x - twos * ln2_head - twos * ln2_tail), static_cast<int>(twos));
}

double log(double x) {
  if (x <= 0 || !std::isfinite(x)) return std::log(x);  // an infinity or NaN
  int twos = 0;
  std::frexp(x * (std::numbers::sqrt2 / 2), &twos);
  const double near_one = std::ldexp(x, -twos);
  const double ratio = (near_one - 1) / (near_one + 1);
  return twos * ln2_head + (twos * ln2_tail + 2 * ratio * atan_series(ratio * ratio));
}

double log1p(double x) {
  const double sum = 1 + x;
  return sum == 1 ? x : log(sum) * x / (sum - 1);
}

double sin(double x) { return turned_sine(x, 0); }

double cos(double x) { return turned_sine(x, 1); }

double atan(double x) {
  const bool is_steep = std::abs(x) > 1;
  double slope = is_steep ? 1 / x : x;
  for (int halving = 0; halving < 2; ++halving) slope /= 1 + std::sqrt(1 + slope * slope);
  const double angle = 4 * slope * atan_series(-slope * slope);
  return is_steep ? std::copysign(std::numbers::pi / 2, x) - angle : angle;
}

double atan2(double y, double x) {
  const double angle = y == 0 ? y : atan(y / x);
  return std::signbit(x) ? angle + std::copysign(std::numbers::pi, y) : angle;
}

}  // namespace kreco::simulation::portable
