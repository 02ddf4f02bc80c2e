// The simulation's own elementary functions and distributions.

#include "kreco/simulation/random.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <catch2/catch_test_macros.hpp>

#include "kreco/simulation/elementary.hpp"
#include "kreco/simulation/moments.hpp"

namespace kreco::simulation {
namespace {

TEST_CASE("The portable functions agree with the system's", "[random]") {
  Random random(1, 1);
  double worst = 0;
  const auto compare = [&](double own, double exact) { worst = std::max(std::abs(own / exact - 1), worst); };
  for (int trial = 0; trial < 5000; ++trial) {
    const double x = random.uniform(-100, 100);
    const double y = random.uniform(-1, 1);
    compare(portable::exp(7 * x), std::exp(7 * x));
    compare(portable::log(std::exp(x)), std::log(std::exp(x)));
    compare(portable::log(1 + y), std::log(1 + y));
    compare(portable::log1p(y * std::exp(-std::abs(x))), std::log1p(y * std::exp(-std::abs(x))));
    compare(portable::sin(x), std::sin(x));
    compare(portable::cos(x), std::cos(x));
    compare(portable::asin(y), std::asin(y));
    compare(portable::atan2(30 * y, x), std::atan2(30 * y, x));
  }
  CHECK(worst < 2e-15);
  for (const double x : {-1.0, 0.0, 1.0}) {
    for (const double y : {-1.0, 0.0, 1.0}) CHECK(std::abs(portable::atan2(y, x) - std::atan2(y, x)) < 1e-15);
  }
  CHECK(portable::log(0) == -HUGE_VAL);
  CHECK(portable::exp(-1e300) == 0);
  CHECK(std::isnan(portable::sin(portable::asin(1.5))));
}

TEST_CASE("The distributions have their means and widths", "[random]") {
  constexpr int draws = 20'000;
  Random random(2, 1);
  const auto check = [&](double mean, double variance, const std::function<double()>& draw) {
    Moments moments;
    for (int n = 0; n < draws; ++n) moments.add(draw());
    CAPTURE(mean, variance);
    CHECK(std::abs(moments.mean() - mean) < 4 * std::sqrt(variance / draws));
    CHECK(std::abs(moments.rms() / std::sqrt(variance) - 1) < 0.04);
  };
  check(2, 3, [&] { return random.uniform(-1, 5); });
  check(1, 4, [&] { return random.normal(1, 2); });
  check(3, 9, [&] { return random.exponential(3); });
  for (const double shape : {0.5, 2.0, 900.0}) check(3 * shape, 9 * shape, [&] { return random.gamma(shape, 3); });
  for (const double mean : {0.3, 14.0}) check(mean, mean, [&] { return random.poisson(mean); });
  CHECK(random.poisson(0) == 0);

  std::map<std::vector<int>, int> orders;
  for (int n = 0; n < 6000; ++n) {
    std::vector items{1, 2, 3};
    random.shuffle(items);
    ++orders[items];
  }
  for (const auto& [order, count] : orders) CHECK(std::abs(count - 1000) < 120);
}

}  // namespace
}  // namespace kreco::simulation
