#include "kreco/simulation/random.hpp"

#include "kreco/simulation/elementary.hpp"

namespace kreco::simulation {

Random::Random(std::uint64_t seed, std::uint64_t event) {
  std::seed_seq words{seed & 0xffffffff, seed >> 32, event & 0xffffffff, event >> 32};
  engine_.seed(words);
}

/// Marsaglia's polar method, which makes two at a time.
double Random::normal(double mean, double sigma) {
  has_spare_normal_ = !has_spare_normal_;
  if (!has_spare_normal_) return mean + sigma * spare_normal_;
  for (;;) {
    const double x = uniform(-1, 1);
    const double y = uniform(-1, 1);
    const double radius2 = x * x + y * y;
    if (radius2 > 1 || radius2 == 0) continue;
    const double stretch = std::sqrt(-2 * portable::log(radius2) / radius2);
    spare_normal_ = x * stretch;
    return mean + sigma * (y * stretch);
  }
}

double Random::exponential(double mean) { return -mean * portable::log(1 - unit()); }

/// Marsaglia and Tsang's method, which needs a shape from 1. A smaller one is drawn with 1 more, and scaled down.
double Random::gamma(double shape, double scale) {
  if (shape < 1) scale *= portable::pow(1 - unit(), 1 / shape);
  const double mode = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (;;) {
    const double x = normal(0, 1);
    const double root = 1 + x / std::sqrt(9 * mode);
    const double cube = root * root * root;
    if (cube > 0 && portable::log(unit()) < x * x / 2 + mode * (1 - cube + portable::log(cube))) {
      return mode * cube * scale;
    }
  }
}

/// Counts the arrivals in a time of `mean`, where a wait is minus the logarithm of a uniform number.
int Random::poisson(double mean) {
  int count = 0;
  for (double left = mean; left > 0; ++count) {
    const double draw = unit();
    if (draw < 1 - left) break;  // This spares most logarithms of a small mean.
    left += portable::log(draw);
    if (left <= 0) break;
  }
  return count;
}

}  // namespace kreco::simulation
