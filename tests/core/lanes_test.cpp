#include "kreco/core/math/lanes.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <KokkosBatched_Trsv_Decl.hpp>
#include <catch2/catch_test_macros.hpp>

#include "kreco/core/math/packed_matrix.hpp"
#include "kreco/core/math/side_by_side.hpp"
#include "kreco/core/math/vector_math.hpp"

namespace kreco {
namespace {

double ulps(float value, double exact) {
  const auto rounded = static_cast<float>(std::abs(exact));
  return std::abs(value - exact) / (std::nextafter(rounded, infinity) - rounded);
}

/// Walks the floats between two positive ones, and returns the worst error. Packs must give a float's bits.
template <class Ours, class Exact>
double worst_error(float from, float to, float sign, const Ours& ours, const Exact& exact) {
  constexpr int stride = 997;
  double worst = 0;
  int differing = 0;
  for (int bits = bits_of(from); bits < bits_of(to) - lane_count * stride; bits += lane_count * stride) {
    const auto x = [&](int lane) { return sign * from_bits(bits + lane * stride); };
    const PerLane<float> values = unpack(ours(gather(x)));
    for (int lane = 0; lane < lane_count; ++lane) {
      worst = std::max(worst, ulps(values[lane], exact(x(lane))));
      differing += bits_of(values[lane]) != bits_of(ours(x(lane))) ? 1 : 0;
    }
  }
  CHECK(differing == 0);
  return worst;
}

TEST_CASE("exp is accurate, and the same in a pack as on a float", "[core]") {
  const auto ours = [](auto x) { return exp(x); };
  const auto exact = [](double x) { return std::exp(x); };
  CHECK(worst_error(1e-10f, 88.0f, 1.0f, ours, exact) < 1.5);
  CHECK(worst_error(1e-10f, 87.0f, -1.0f, ours, exact) < 1.5);
  CHECK(exp(0.0f) == 1.0f);
  CHECK(exp(-infinity) == exp(-87.0f));
  CHECK(exp(infinity) == exp(88.0f));
}

TEST_CASE("log is accurate, and the same in a pack as on a float", "[core]") {
  CHECK(worst_error(1.2e-38f, 3e38f, 1.0f, [](auto x) { return log(x); }, [](double x) { return std::log(x); }) < 1.5);
  CHECK(log(1.0f) == 0.0f);
  for (const float outside : {0.0f, -1.0f, infinity, std::nanf("")}) CHECK(std::isfinite(log(outside)));
}

TEST_CASE("rough_log has five digits, and is the same in a pack as on a float", "[core]") {
  for (int step = 0; step < 4000; ++step) {
    const float x = std::pow(2.0f, -40.0f + 0.0123f * to_float(step));
    REQUIRE(std::abs(rough_log(x) - std::log(static_cast<double>(x))) < 1.4e-5);
    REQUIRE(unpack(rough_log(Floats(x)))[lane_count - 1] == rough_log(x));
  }
}

TEST_CASE("Logarithms and powers of 2 are accurate side by side", "[core]") {
  double worst_log = 0;
  double worst_power = 0;
  for (int step = 0; step < 4000; ++step) {
    const Array<float, 2> x{0.5f + 0.0004f * to_float(step), 1e-6f * to_float(step + 1)};
    const Array<float, 2> y{x[0], -0.03f * to_float(step)};
    const Array<Floats, 2> logs = log2_of_each<2>({x[0], x[1]});
    const Array<Floats, 2> powers = exp2_of_each<2>({y[0], y[1]});
    for (int n = 0; n < 2; ++n) {
      const double exact = std::log2(double{x[n]});
      worst_log = std::max(worst_log, std::abs(lane_of(logs[n], 0) - exact) / std::max(std::abs(exact), 1.0));
      worst_power = std::max(worst_power, std::abs(lane_of(powers[n], 0) / std::exp2(double{y[n]}) - 1));
    }
  }
  CHECK(worst_log < 2e-7);
  CHECK(worst_power < 2e-7);
}

TEST_CASE("Masks count, list and select their lanes", "[core]") {
  for (unsigned bits = 0; bits < 1U << lane_count; ++bits) {
    const Mask mask = gather([&](int lane) { return static_cast<int>(bits >> lane & 1U); }) == 1;
    REQUIRE(lane_bits(mask) == bits);
    const PerLane<int> listed = unpack(set_lanes(bits));
    unsigned rebuilt = 0;
    for (int k = 0; k < count_lanes(mask); ++k) rebuilt |= 1U << listed[k];
    REQUIRE(rebuilt == bits);
    REQUIRE(fold(where(mask, Floats(2.0f))) == 2.0f * to_float(count_lanes(mask)));
    REQUIRE(lane_bits(increment(Ints(4), mask) == 5) == bits);
  }
  CHECK(std::signbit(unpack(-Floats(0.0f))[0]));
}

TEST_CASE("Lanes are folded by halving", "[core]") {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (int trial = 0; trial < 100; ++trial) {
    PerLane<float> values;
    for (int lane = 0; lane < lane_count; ++lane) values[lane] = uniform(random);
    const Floats pack = load(values.data());
    const float least = *std::min_element(values.data(), values.data() + lane_count);
    REQUIRE(fold(pack, [](Floats a, Floats b) { return min(a, b); }) == least);
    for (int half = lane_count / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) values[lane] += values[lane + half];
    }
    REQUIRE(fold(pack) == values[0]);
  }
}

TEST_CASE("atan2 is accurate in every octant, and the same in a pack as on a float", "[core]") {
  for (const float x : {-3.0f, 0.7f}) {
    const auto ours = [=]<class Real>(Real y) { return atan2(y, Real(x)); };
    const auto exact = [=](double y) { return std::atan2(y, double{x}); };
    for (const float sign : {-1.0f, 1.0f}) CHECK(worst_error(1e-10f, 1e10f, sign, ours, exact) < 2.5);
  }
  CHECK(atan2(0.0f, 0.0f) == 0.0f);
  CHECK(atan2(0.0f, -1.0f) == std::numbers::pi_v<float>);
}

TEST_CASE("asinh is accurate over the range of floats", "[core]") {
  for (int bits = bits_of(1e-10f); bits < bits_of(1e38f); bits += 99'991) {
    const double exact = std::asinh(double{from_bits(bits)});
    REQUIRE(std::abs(asinh(from_bits(bits)) - exact) < 2e-7 * (1 + exact));
    REQUIRE(lane_of(asinh(Floats(-from_bits(bits))), 0) == -asinh(from_bits(bits)));
  }
}

TEST_CASE("Rows of lanes are transposed", "[core]") {
  constexpr int length = 12;
  Array<Array<float, length>, lane_count> rows{};
  for (int lane = 0; lane < lane_count; ++lane) {
    for (int k = 0; k < length; ++k) rows[lane][k] = to_float(100 * lane + k);
  }
  const LaneRows<length> columns([&](int lane) { return rows[lane].data(); });
  for (int lane = 0; lane < lane_count; ++lane) {
    for (int k = 0; k < length; ++k) CHECK(lane_of(columns[k], lane) == rows[lane][k]);
  }
}

constexpr int order = 6;

PackedMatrix<order> random_positive_definite(std::mt19937& random) {
  std::uniform_real_distribution<float> entry(-1.0f, 1.0f);
  PackedMatrix<order> matrix{};
  for (Floats& pack : matrix.entries) pack = gather([&](int) { return entry(random); });
  for (int i = 0; i < order; ++i) matrix(i, i) += to_float(order);
  return matrix;
}

TEST_CASE("Each lane solves on its own subset of rows", "[core]") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const PackedMatrix<order> matrix = random_positive_definite(random);
    const Ints subset = gather([&](int) { return static_cast<int>(random() % (1U << order)); });
    const auto included = [&](int i) { return (subset >> i & 1) == 1; };
    PackedMatrix<order> factors{};
    REQUIRE(!any(factorise(matrix, factors, included)));
    Array<Floats, order> x{};
    for (int i = 0; i < order; ++i) x[i] = to_float(i + 1);
    solve(factors, x);
    for (int i = 0; i < order; ++i) {
      Floats residual = -to_float(i + 1);
      for (int j = 0; j < order; ++j) residual += matrix(i, j) * x[j];
      REQUIRE(!any(included(i) && !(abs(residual) < 1e-5f)));
      REQUIRE(!any(!included(i) && !(x[i] == 0.0f)));
    }
  }
}

TEST_CASE("A bad pivot marks its own lane only", "[core]") {
  std::mt19937 random(2);
  PackedMatrix<order> matrix = random_positive_definite(random);
  matrix(3, 3) = select(lane_numbers() == 0, Floats(-1.0f), matrix(3, 3));
  CHECK(lane_bits(factorise(matrix, matrix, [](int) { return Mask(true); })) == 1U);
}

TEST_CASE("Forward substitution agrees with Kokkos Kernels", "[core]") {
  using namespace KokkosBatched;
  std::mt19937 random(3);
  const PackedMatrix<order> factors = random_positive_definite(random);
  const Kokkos::View<double**, Kokkos::HostSpace> lower("lower", order, order);
  const Kokkos::View<double*, Kokkos::HostSpace> expected("expected", order);
  Array<Floats, order> x{};
  for (int i = 0; i < order; ++i) {
    x[i] = to_float(i - 2);
    expected(i) = i - 2;
    for (int j = 0; j < i; ++j) lower(i, j) = lane_of(factors(i, j), 0);
  }
  forward_substitute(factors, x);
  SerialTrsv<Uplo::Lower, Trans::NoTranspose, Diag::Unit, Algo::Trsv::Unblocked>::invoke(1.0, lower, expected);
  for (int i = 0; i < order; ++i) CHECK(std::abs(lane_of(x[i], 0) - expected(i)) < 1e-5);
}

}  // namespace
}  // namespace kreco
