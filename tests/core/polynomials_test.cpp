#include <algorithm>
#include <cmath>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/polynomials/bundle.hpp"
#include "kreco/core/polynomials/fit.hpp"
#include "kreco/core/polynomials/mixed_evaluator.hpp"
#include "kreco/simulation/random.hpp"
#include "kreco/tests/reference/dedx_reference.hpp"
#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/support/launches.hpp"

namespace kreco::polynomials {
namespace {

using Catch::Matchers::ContainsSubstring;
using reference::to_host;
using simulation::Random;

/// Multiples of 1/64, so that they and their cells are the same in float and double.
template <class Real>
std::vector<Real> draw(Random& random, int count, double reach = 1.25) {
  std::vector<Real> numbers(count);
  std::ranges::generate(numbers,
                        [&] { return static_cast<Real>(std::round(random.uniform(-reach, reach) * 64) / 64); });
  return numbers;
}

Definition draw_polynomial(Random& random, const Shape& shape, bool on_grid) {
  Grid grid;
  for (int axis = 0; on_grid && axis < shape.dim; ++axis) grid.push_back({-1, 1, axis < 3 ? 5 - axis : 2});
  return {shape, grid, draw<double>(random, shape.terms() * cell_count(grid)), -1.5};
}

/// Points in rows, and the same in columns.
template <class Real>
struct Cloud {
  std::vector<Real> numbers;
  int width;
  View<const Real*> row_storage = copy_to_device<Real>("rows", numbers);
  Points<Real> rows = View<const Real**>(row_storage.data(), numbers.size() / width, width);

  [[nodiscard]] Points<Real> columns() const {
    const Kokkos::View<Real**, Kokkos::LayoutLeft, Exec::memory_space> copy("columns", rows.extent(0), width);
    Kokkos::deep_copy(copy, rows);
    return copy;
  }
  [[nodiscard]] std::vector<double> point(std::size_t row) const {
    return {numbers.begin() + row * width, numbers.begin() + (row + 1) * width};
  }
};

template <class Real>
std::vector<Real> in_a_batch(const Polynomial<Real>& polynomial, const Points<Real>& points) {
  const View<Real*> values("values", points.extent(0));
  evaluate(Exec(), polynomial, points, values);
  return to_host(values);
}

template <class Real, class Function>
std::vector<Real> one_by_one(const Function& function, const Points<Real>& rows) {
  const View<Real*> values("values", rows.extent(0));
  Kokkos::parallel_for(values.size(), KOKKOS_LAMBDA(int row) { values(row) = function(&rows(row, 0)); });
  return to_host(values);
}

template <class Form>
struct WithForm {
  Polynomial<float> polynomial;
  Form form;

  KOKKOS_INLINE_FUNCTION float operator()(const float* x) const { return polynomial(form, x); }
};

TEST_CASE("Terms come in O2's order, and are counted beyond its limits", "[polynomials]") {
  using Terms = std::vector<std::vector<int>>;
  CHECK(reference::list_terms({2, 3}) ==
        Terms{{}, {0}, {1}, {0, 0}, {0, 1}, {1, 1}, {0, 0, 0}, {0, 0, 1}, {0, 1, 1}, {1, 1, 1}});
  CHECK(reference::list_terms({3, 3, true}) == Terms{{}, {0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}});
  CHECK(Shape{5, 4}.terms() == 126);
  CHECK(Shape{32, 4}.terms() == 58'905);
  CHECK(Shape{16, 32, true}.terms() == 65'536);
  CHECK(find_flaw(Shape{32, 32}));
  CHECK(find_flaw(Shape{17, 17, true}));
}

TEMPLATE_TEST_CASE("Every route gives the sum of the terms, in the same bits", "[polynomials]", float, double) {
  using Real = TestType;
  const Shape shape = GENERATE(Shape{1, 0}, Shape{1, 1}, Shape{1, 32}, Shape{2, 7}, Shape{5, 3}, Shape{5, 4},
                               Shape{5, 3, true}, Shape{4, 9, true}, Shape{10, 2}, Shape{32, 1});
  const bool on_grid = GENERATE(false, true);
  CAPTURE(shape.dim, shape.degree, on_grid);
  Random random(1, shape.terms());
  const Definition definition = draw_polynomial(random, shape, on_grid);
  const PolynomialSet<Real> set(definition);
  const Cloud<Real> cloud{draw<Real>(random, 613 * (shape.dim + 1)), shape.dim + 1};

  const std::vector<Real> values = in_a_batch(set[0], cloud.rows);
  CHECK(values == in_a_batch(set[0], cloud.columns()));
  CHECK(values == one_by_one<Real>(set[0], cloud.rows));
  const auto terms = reference::list_terms(shape);
  for (std::size_t row = 0; row < values.size(); ++row) {
    const auto [value, magnitude] = reference::evaluate(definition, terms, cloud.point(row));
    REQUIRE(std::abs(values[row] - value) <= 16 * std::numeric_limits<Real>::epsilon() * magnitude);
  }
}

TEMPLATE_TEST_CASE("A compile-time form gives the bits of the walk", "[polynomials]", Cubic5, (FixedForm<3, 0>),
                   (FixedForm<10, 2>), (FixedForm<4, 4, true>)) {
  Random random(2, 0);
  const PolynomialSet<float> set(draw_polynomial(random, TestType::shape, true));
  const Cloud<float> cloud{draw<float>(random, 1000), 10};
  CHECK(one_by_one<float>(WithForm<TestType>{set[0], {}}, cloud.rows) ==
        one_by_one<float>(WithForm<WalkedForm>{set[0], set[0].walk}, cloud.rows));
}

TEST_CASE("A form takes a bundle of points as it takes one", "[polynomials]") {
  Random random(3, 0);
  const std::vector<float> c = draw<float>(random, 6);
  constexpr int count = Bundle<float>::points;
  const std::vector<float> x = draw<float>(random, 2 * count);
  std::vector<float> values(count);
  FixedForm<2, 2>()(c, Columns<float>{x.data(), count}).store_at(values.data());
  for (int n = 0; n < count; ++n) CHECK(values[n] == FixedForm<2, 2>()(c, std::array{x[n], x[count + n]}));
}

TEST_CASE("A grid clamps huge coordinates, and a NaN stays one", "[polynomials]") {
  const Shape shape = GENERATE(Shape{5, 3}, Shape{5, 1});
  Random random(4, 0);
  const PolynomialSet<float> set(draw_polynomial(random, shape, true));
  const Cloud<float> cloud{{1, -1, 1, -1, 0.5f, 1e12f, -1e12f, infinity, -infinity, 0.5f, 0, 0, 0, NAN, 0}, 5};
  for (const auto& values : {in_a_batch(set[0], cloud.rows), one_by_one<float>(set[0], cloud.rows)}) {
    CHECK(values[0] == values[1]);
    CHECK(std::isnan(values[2]));
  }
}

TEST_CASE("Mixed points get their own polynomials, and allocate nothing the second time", "[polynomials]") {
  Random random(5, 0);
  const std::vector definitions{draw_polynomial(random, {5, 3}, true), draw_polynomial(random, {2, 4}, false),
                                draw_polynomial(random, {6, 1}, false)};
  const std::vector<std::uint32_t> names{4'000'000'000, 7, 8};
  const PolynomialSet<float> set(definitions);
  const Cloud<float> cloud{draw<float>(random, 5 * 1500), 5};
  const std::array alone{in_a_batch(set[0], cloud.rows), in_a_batch(set[1], cloud.rows)};
  std::vector<std::uint32_t> ids(1500);
  std::ranges::generate(ids, [&] { return names[random.chance(0.5) ? 0 : 1]; });

  MixedEvaluator<float> evaluator(names, set);
  const View<float*> values("values", ids.size());
  const auto on_device = copy_to_device<std::uint32_t>("ids", ids);
  evaluator.run(Exec(), on_device, cloud.rows, values);
  CHECK(testing::watch([&] { evaluator.run(Exec(), on_device, cloud.rows, values); }).allocations == 0);
  const std::vector<float> mixed = to_host(values);
  for (std::size_t row = 0; row < ids.size(); ++row) REQUIRE(mixed[row] == alone[ids[row] == 7 ? 1 : 0][row]);

  const auto run_with = [&](std::uint32_t id) {
    ids[99] = id;
    evaluator.run(Exec(), copy_to_device<std::uint32_t>("ids", ids), cloud.rows, values);
  };
  CHECK_THROWS_WITH(run_with(9), ContainsSubstring("row 100, column polynomial: 9 is not an id"));
  CHECK_THROWS_WITH(run_with(8), ContainsSubstring("row 100, column x: polynomial 8 has 6 dimensions"));
}

TEST_CASE("The library refuses bad arguments", "[polynomials]") {
  CHECK_THROWS_WITH(PolynomialSet<float>({{1, 1}, {}, {1}}), ContainsSubstring("has 1 coefficients, and needs 2"));
  CHECK_THROWS_WITH(PolynomialSet<float>({{1, 0}, {}, {1e300}}), ContainsSubstring("finite in single precision"));
  CHECK_THROWS_WITH(PolynomialSet<float>({{1, 0}, {{1, 1 + 1e-12, 2}}, {1}}), ContainsSubstring("too close"));
  Fitter fitter;
  const auto one = [](std::span<const double>) { return 1.0; };
  CHECK_THROWS_AS(fitter.fit({2, 1}, {}, {{1}, {1}}), InputError);
  CHECK_THROWS_AS(fitter.fit({1, 1}, {}, {{1}, {1}, {-1}}), InputError);
  CHECK_THROWS_WITH(fitter.fit({1, 2}, {}, {{-1e-200, 0, 1e-200}, {1, 0, 1}}), ContainsSubstring("overflows"));
  CHECK_THROWS_AS(fitter.fit({1, 1}, {}, one, 2), InputError);
  CHECK_THROWS_AS(fitter.fit({1, 1}, {{}}, one, 1), InputError);
  CHECK_THROWS_AS(fitter.fit({1, 1}, {{}}, [](std::span<const double> x) { return 1 / x[0]; }, 2), InputError);
}

Samples draw_samples(Random& random, int dim, int count) {
  Samples samples{draw<double>(random, dim * count), draw<double>(random, count), draw<double>(random, count)};
  for (double& weight : samples.weight) weight = std::exp(weight);
  return samples;
}

void check_close(const std::vector<double>& got, const std::vector<double>& wanted, double tolerance) {
  REQUIRE(got.size() == wanted.size());
  for (std::size_t k = 0; k < got.size(); ++k) {
    CAPTURE(k, got[k], wanted[k]);
    REQUIRE(std::abs(got[k] - wanted[k]) <= tolerance * (1 + std::abs(wanted[k])));
  }
}

TEST_CASE("A fit finds the least squares, however many points pass through its matrix", "[polynomials]") {
  // The last needs more than a team's scratch.
  const auto [shape, count] = GENERATE(table<Shape, int>(
      {{{1, 0}, 1}, {{1, 4}, 256}, {{2, 3}, 257}, {{5, 3}, 900}, {{4, 4, true}, 700}, {{18, 2}, 770}}));
  Random random(6, count);
  const Samples samples = draw_samples(random, shape.dim, count);
  const Fit fit = Fitter().fit(shape, {}, samples);
  check_close(fit.polynomial.coefficients, reference::least_squares(shape, samples.x, samples.y, samples.weight),
              1e-10);

  double chi2 = 0;
  const auto terms = reference::list_terms(shape);
  for (int n = 0; n < count; ++n) {
    const double value =
        reference::evaluate(fit.polynomial, terms, std::span(samples.x).subspan(n * shape.dim, shape.dim)).value;
    chi2 += samples.weight[n] * square(samples.y[n] - value);
  }
  check_close({fit.cells[0].chi2}, {chi2}, 1e-10);
  CHECK(fit.cells[0].points == count);
  CHECK(fit.cells[0].rank == shape.terms());
}

TEST_CASE("A fit drops the terms that its points cannot determine", "[polynomials]") {
  // x1 follows x0, x2 is constant, and x0 takes three values: 1, x0 and x0^2 remain.
  const int count = GENERATE(3, 3000);
  const double weight = GENERATE(1e-300, 1.0, 1e300);
  Samples samples;
  for (int n = 0; n < count; ++n) {
    const double x = 404 + 0.25 * (n % 3);
    samples.x.insert(samples.x.end(), {x, 3 - 2 * x, 7});
    samples.y.push_back(square(x - 404));
    samples.weight.push_back(weight);
  }
  const Fit fit = Fitter().fit({3, 3}, {}, samples);
  std::vector<double> wanted{404 * 404, -808, 0, 0, 1};
  wanted.resize(20);
  check_close(fit.polynomial.coefficients, wanted, 1e-10);
  CHECK(fit.cells[0].rank == 3);
}

TEST_CASE("A fit skips points off the grid or without weight, and leaves an empty cell zero", "[polynomials]") {
  const Fit fit =
      Fitter().fit({1, 0}, {{0, 3, 4}}, {{-0.1, 0, 0.5, 2, 3, 3.1}, {9, 1, 9, 2, 6, 9}, {1, 1, 0, 3, 1, 1}});
  check_close(fit.polynomial.coefficients, {1, 0, 3}, 1e-15);
  check_close({fit.cells[0].chi2, fit.cells[1].chi2, fit.cells[2].chi2}, {0, 0, 12}, 1e-15);
  CHECK(std::array{fit.cells[0].points, fit.cells[1].points, fit.cells[2].points} == std::array{1, 0, 2});
  CHECK(fit.cells[1].rank == 0);
}

/// 1 + 0.1 u + ... + 0.1 u^degree, for 101 values of u = (x - middle) / half_width from -1 to 1.
Samples curve_around(double middle, double half_width, int degree) {
  Samples samples;
  for (int n = -50; n <= 50; ++n) {
    samples.x.push_back(middle + half_width * n / 50);
    samples.y.push_back(1);
    for (int power = 1; power <= degree; ++power) samples.y.back() += 0.1 * std::pow(n / 50.0, power);
  }
  return samples;
}

template <class Real>
double largest_miss(const Definition& polynomial, const Samples& samples) {
  const Cloud<Real> cloud{{samples.x.begin(), samples.x.end()}, 1};
  const std::vector<Real> values = in_a_batch(PolynomialSet<Real>(polynomial)[0], cloud.rows);
  double miss = 0;
  for (std::size_t n = 0; n < values.size(); ++n) miss = std::max(miss, std::abs(double{values[n]} - samples.y[n]));
  return miss;
}

TEST_CASE("A fit names a precision that reproduces its points, or is refused", "[polynomials]") {
  std::array<int, 3> outcomes{};
  for (const int degree : {1, 2, 3, 5, 8}) {
    for (const double middle : {0.0, -1.5, 4.0, 30.0, -404.0, 2e4, 1e7}) {
      for (const double unit : {1e-12, 1.0, 1e12}) {
        CAPTURE(degree, middle, unit);
        const Samples samples = curve_around(middle * unit, unit, degree);
        try {
          const Fit fit = Fitter().fit({1, degree}, {}, samples);
          const bool in_single = fit.single_error <= rounding_tolerance;
          CHECK((in_single ? largest_miss<float> : largest_miss<double>)(fit.polynomial, samples) <
                5 * rounding_tolerance);
          CHECK((in_single || middle != 0 || unit != 1));
          ++outcomes[in_single ? 0 : 1];
        } catch (const InputError& error) {
          CHECK_THAT(error.what(), ContainsSubstring("Subtract an offset from x"));
          CHECK(std::pow(std::abs(middle), degree) > 1e9);
          ++outcomes[2];
        }
      }
    }
  }
  CHECK(std::ranges::min(outcomes) > 15);
}

TEST_CASE("Single precision must also hold a small variation, and the cell of each point", "[polynomials]") {
  CHECK(Fitter().fit({1, 1}, {}, {{0, 1}, {1000, 1000.001}}).single_error > rounding_tolerance);
  CHECK(Fitter().fit({1, 1}, {}, {{0, 1}, {1000, 1000}}).single_error < rounding_tolerance);
  const Grid grid{{0, 2, 3}};
  CHECK(Fitter().fit({1, 0}, grid, {{1 - 1e-10, 2}, {5, 7}}).single_error > rounding_tolerance);
  CHECK(Fitter().fit({1, 0}, grid, {{1 - 1e-5, 2}, {5, 7}}).single_error < rounding_tolerance);
}

TEST_CASE("A grid shows where single precision is too coarse", "[polynomials]") {
  const auto parabola_on = [](double low) {
    return Fitter().fit({1, 2}, {{low, low + 2, 3}}, [=](std::span<const double> x) { return square(x[0] - low); }, 3);
  };
  CHECK(!exceeds_single(parabola_on(0).polynomial));
  CHECK(parabola_on(0).single_error < rounding_tolerance);
  CHECK(exceeds_single(parabola_on(-400).polynomial));
  CHECK(parabola_on(-400).single_error > rounding_tolerance);
  CHECK(exceeds_single({{1, 0}, {{1e9, 1e9 + 1000, 3}}, {1, 2}}));
  CHECK(exceeds_single({{1, 0}, {}, {1e300}}));
  CHECK(!exceeds_single({{1, 0}, {{0, 1, 3}}, {0, 2}}));
}

double wave(std::span<const double> x) { return std::sin(x[0]) * std::exp(x[1]); }

TEST_CASE("A function's fit is that of its samples, faces included", "[polynomials]") {
  const int per_axis = GENERATE(2, 5, 200);
  const Fit fit = Fitter().fit({2, 2}, {{1, 4, 4}, {-1, 1, 3}}, wave, per_axis);
  for (const int cell : {1, 5}) {
    Samples samples;
    for (int i = 0; i < per_axis; ++i) {
      for (int j = 0; j < per_axis; ++j) {
        const std::array x{1 + cell % 3 + i / (per_axis - 1.0), (cell < 3 ? -1 : 0) + j / (per_axis - 1.0)};
        samples.x.insert(samples.x.end(), x.begin(), x.end());
        samples.y.push_back(wave(x));
      }
    }
    const Fit alone = Fitter().fit({2, 2}, {}, samples);
    const auto first = fit.polynomial.coefficients.begin() + 6 * cell;
    check_close({first, first + 6}, alone.polynomial.coefficients, 1e-10);
    check_close({fit.cells[cell].chi2}, {alone.cells[0].chi2}, 1e-10);
    CHECK(fit.cells[cell].rank == (per_axis == 2 ? 4 : 6));
  }
}

TEST_CASE("A fit has the same bits for any team and any order of points", "[polynomials][teams]") {
  Random random(7, 0);
  Samples samples = draw_samples(random, 2, 900);
  const Grid grid{{-1, 1, 3}, {-1.25, 1.25, 2}};
  const auto bits = [&](int team_size) {
    Fitter fitter(testing::teams_of(team_size));
    std::vector<double> all;
    for (const Fit& fit : {fitter.fit({2, 2}, grid, samples), fitter.fit({2, 2}, grid, wave, 2)}) {
      all.insert(all.end(), fit.polynomial.coefficients.begin(), fit.polynomial.coefficients.end());
      for (const CellFit& cell : fit.cells) all.push_back(cell.chi2);
    }
    CHECK(fitter.kernel().team_size == team_size);
    return all;
  };
  const std::vector<double> expected = bits(1);
  std::ranges::rotate(samples.x, samples.x.begin() + 2 * 300);
  std::ranges::rotate(samples.y, samples.y.begin() + 300);
  std::ranges::rotate(samples.weight, samples.weight.begin() + 300);
  for (const int size : testing::team_sizes()) CHECK(bits(size) == expected);
}

}  // namespace
}  // namespace kreco::polynomials
