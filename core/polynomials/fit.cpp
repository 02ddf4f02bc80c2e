#include "kreco/core/polynomials/fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kreco/core/polynomials/axis.hpp"
#include "kreco/core/polynomials/fit_kernels.hpp"
#include "kreco/core/polynomials/fit_rounding.hpp"
#include "kreco/core/teams/team_kernel.hpp"

namespace kreco::polynomials {
namespace {

using HostRange = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::IndexType<int>>;
constexpr int largest_int = std::numeric_limits<int>::max();

bool all_finite(const std::vector<double>& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

void check(const Samples& samples, int dim) {
  const std::size_t count = samples.y.size();
  if (samples.x.size() != count * dim || (!samples.weight.empty() && samples.weight.size() != count)) {
    throw InputError("a fit's x, y and weight differ in their number of points");
  }
  if (count >= largest_int) throw InputError("a fit takes fewer than 2^31 points");
  if (!all_finite(samples.x) || !all_finite(samples.y) || !all_finite(samples.weight) ||
      std::ranges::any_of(samples.weight, [](double weight) { return weight < 0; })) {
    throw InputError("a fit's x, y and weight must be finite, and no weight negative");
  }
}

/// The points that are on the grid and have weight, sorted by cell for FitSamples.
class SortedSamples {
 public:
  std::vector<int> first;  ///< by cell, and then the end
  std::vector<double> rows;
  std::vector<double> weight_unit;  ///< by cell. Dividing by it keeps sums of squares from overflowing
  FitRounding rounding;

  SortedSamples(const Samples& samples, int dim, const Grid& grid)
      : first(cell_count(grid) + 1),
        weight_unit(cell_count(grid)),
        rounding(dim, cell_count(grid)),
        samples_(samples),
        dim_(dim) {
    const std::vector<Axis<double>> axes = make_axes<double>(grid, 1);
    std::vector<int> cells(samples.y.size());
    for (int point = 0; point < std::ssize(cells); ++point) {
      cells[point] = cell_of(point, axes);
      if (cells[point] >= 0) ++first[cells[point]];
    }
    find_strays(grid, cells);
    std::partial_sum(first.begin(), first.end(), first.begin());
    std::vector<int> order(first.back());
    for (int point = 0; point < std::ssize(cells); ++point) {
      if (cells[point] >= 0) order[--first[cells[point]]] = point;
    }
    rows.resize(order.size() * (dim + 2));
    Kokkos::parallel_for("kreco::polynomials::sort_samples", HostRange(0, cell_count(grid)), [&](int cell) {
      arrange(cell, std::span(order).subspan(first[cell], first[cell + 1] - first[cell]));
    });
    Kokkos::DefaultHostExecutionSpace().fence("kreco::polynomials::sorted");
  }

 private:
  [[nodiscard]] std::span<const double> x(std::size_t point) const { return {&samples_.x[point * dim_], dim_}; }
  [[nodiscard]] double weight(int point) const { return samples_.weight.empty() ? 1 : samples_.weight[point]; }

  /// -1 for a point that is skipped.
  [[nodiscard]] int cell_of(int point, const std::vector<Axis<double>>& axes) const {
    int cell = 0;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].clamp(x(point)[axis]) != x(point)[axis]) return -1;
      cell += axes[axis].offset(x(point)[axis]);
    }
    return weight(point) > 0 ? cell : -1;
  }

  void find_strays(const Grid& grid, const std::vector<int>& cells) {
    const std::vector<Axis<float>> axes = make_axes<float>(grid, 1);
    for (int point = 0; point < std::ssize(cells); ++point) {
      if (cells[point] < 0) continue;
      int cell = 0;
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        cell += axes[axis].offset(axes[axis].clamp(static_cast<float>(x(point)[axis])));
      }
      if (cell != cells[point]) rounding.add_stray(cells[point], cell, x(point));
    }
  }

  /// Orders a cell's points by their values, so that the result does not depend on the order of the input.
  void arrange(int cell, std::span<int> points) {
    std::ranges::sort(points, [&](int a, int b) {
      const auto [own, other] = std::ranges::mismatch(x(a), x(b));
      if (own != x(a).end()) return *own < *other;
      return std::pair(samples_.y[a], weight(a)) < std::pair(samples_.y[b], weight(b));
    });
    for (const int point : points) weight_unit[cell] = std::max(weight_unit[cell], weight(point));
    auto row = rows.begin() + static_cast<std::ptrdiff_t>(first[cell] * (dim_ + 2));
    for (const int point : points) {
      row = std::ranges::copy(x(point), row).out;
      *row++ = samples_.y[point];
      *row++ = std::sqrt(weight(point)) / std::sqrt(weight_unit[cell]);
      rounding.add_position(cell, x(point));
      rounding.add_value(cell, samples_.y[point], weight(point) / weight_unit[cell]);
    }
  }

  const Samples& samples_;
  std::size_t dim_;
};

/// Fills a cell's values, and the span of each axis.
void sample_cell(const Fitter::Function& function, const Grid& grid, int cell, int per_axis, std::span<double> values,
                 Span* spans, FitRounding& rounding) {
  const int dim = static_cast<int>(grid.size());
  std::vector<double> nodes(grid.size() * per_axis);
  std::vector<double> x(dim);
  std::vector<double> reach(dim);
  for (int axis = 0, rest = cell; axis < dim; ++axis) {
    const int cells = grid[axis].vertices - 1;
    double* const own = &nodes[axis * per_axis];
    for (int node = 0; node < per_axis; ++node) {
      own[node] = std::lerp(grid[axis].min, grid[axis].max, (rest % cells + node / (per_axis - 1.0)) / cells);
    }
    spans[axis] = Span::between(own[0], own[per_axis - 1]);
    x[axis] = own[0];
    reach[axis] = std::max(-own[0], own[per_axis - 1]);
    rest /= cells;
  }
  rounding.add_position(cell, reach);
  std::vector<int> odometer(dim);
  for (double& value : values) {
    value = function(x);
    rounding.add_value(cell, value, 1);
    for (int axis = 0; axis < dim; ++axis) {
      odometer[axis] = odometer[axis] + 1 < per_axis ? odometer[axis] + 1 : 0;
      x[axis] = nodes[axis * per_axis + odometer[axis]];
      if (odometer[axis] > 0) break;
    }
  }
}

int lattice_points(const Shape& shape, const Grid& grid, int per_axis) {
  if (grid.empty()) throw InputError("a function is fitted on a grid, which gives its range");
  if (per_axis < 2) throw InputError("a function is sampled at 2 values or more on each axis");
  const double points = std::pow(per_axis, shape.dim);
  if (points * shape.terms() >= largest_int) throw InputError("a cell's samples times the terms must be below 2^31");
  return static_cast<int>(std::lround(points));
}

FitResults make_results(const Shape& shape, int cells) {
  return {View<double*>("kreco::polynomials::fitted", cells * shape.terms()),
          View<CellFit*>("kreco::polynomials::cells", cells)};
}

Fit collect(const Exec& exec, const Shape& shape, const Grid& grid, const FitResults& results) {
  Fit fit{{shape, grid, std::vector<double>(results.coefficients.size())}, std::vector<CellFit>(results.cells.size())};
  std::vector<double>& coefficients = fit.polynomial.coefficients;
  Kokkos::deep_copy(exec, HostView<double>(coefficients.data(), coefficients.size()), results.coefficients);
  Kokkos::deep_copy(exec, HostView<CellFit>(fit.cells.data(), fit.cells.size()), results.cells);
  exec.fence("kreco::polynomials::fitted");
  if (!all_finite(coefficients)) throw InputError("a fitted coefficient overflows. Give x or y in other units");
  return fit;
}

}  // namespace

struct Fitter::Workspace {
  TeamKernel kernel;
};

Fitter::Fitter(const LaunchSettings& launch, const std::string& app)
    : workspace_(std::make_unique<Workspace>(TeamKernel(app, "fit", launch, 64))) {}

Fitter::~Fitter() = default;
Fitter::Fitter(Fitter&&) noexcept = default;
Fitter& Fitter::operator=(Fitter&&) noexcept = default;

KernelReport Fitter::kernel() const { return workspace_->kernel.report(); }

Fit Fitter::fit(const Shape& shape, const Grid& grid, const Samples& samples) {
  refuse(find_flaw<double>(shape, grid));
  check(samples, shape.dim);
  const SortedSamples sorted(samples, shape.dim, grid);
  const int cells = cell_count(grid);

  std::vector<int> first_page{0};
  int most_pages = 1;
  for (int cell = 0; cell < cells; ++cell) {
    const int height = FitSamples::height_for(sorted.first[cell + 1] - sorted.first[cell], shape.terms());
    const int pages = height == 0 ? 0 : FitSpace::pages_for(shape, height, shape.terms() + 1);
    if (pages > largest_int - first_page.back()) throw InputError("the fit needs over 1 TB for its matrices");
    most_pages = std::max(most_pages, pages);
    first_page.push_back(first_page.back() + pages);
  }

  const Exec exec;
  const FitSamples kernel{Basis(shape), copy_to_device<double>("kreco::polynomials::samples", sorted.rows),
                          copy_to_device<int>("kreco::polynomials::first_sample", sorted.first),
                          copy_to_device<int>("kreco::polynomials::first_page", first_page),
                          make_results(shape, cells)};
  workspace_->kernel.launch_on_segments<FitSpace>(exec, cells, most_pages, first_page.back(), kernel);
  Fit fit = collect(exec, shape, grid, kernel.results);
  fit.single_error = sorted.rounding.judge(fit);
  for (int cell = 0; cell < cells; ++cell) fit.cells[cell].chi2 *= sorted.weight_unit[cell];
  return fit;
}

Fit Fitter::fit(const Shape& shape, const Grid& grid, const Function& function, int per_axis) {
  refuse(find_flaw<double>(shape, grid));
  const int points = lattice_points(shape, grid, per_axis);
  const int terms = shape.terms();
  const Exec exec;
  const View<double**> matrices("kreco::polynomials::lattice", 4, points * terms);
  const View<double*> taus("kreco::polynomials::taus", terms);
  const View<int*> kept_and_rank("kreco::polynomials::kept", terms + 1);
  const auto matrix = [&](int number) { return Matrix{matrices.data() + number * matrices.extent(1), points}; };
  const Lattice lattice{Basis(shape),
                        per_axis,
                        points,
                        matrix(0),
                        {matrix(1), terms, taus.data(), kept_and_rank.data()},
                        matrix(2).first,
                        kept_and_rank.data() + terms};
  workspace_->kernel.launch_on_segments<FitSpace>(exec, 1, 1, 1, FactoriseLattice{lattice, matrix(3)});

  // Cells go in waves, which bound the memory for their values.
  const int cells = cell_count(grid);
  const int wave = std::clamp((takes_device_routes ? 1 << 23 : 1 << 16) / points, 1, cells);
  const int pages = FitSpace::pages_for(shape, 0, 0);
  const View<double*> values("kreco::polynomials::values", wave * points);
  const View<Span*> spans("kreco::polynomials::spans", wave * shape.dim);
  std::vector<double> own_values(values.size());
  std::vector<Span> own_spans(spans.size());
  const FitResults results = make_results(shape, cells);
  FitRounding rounding(shape.dim, cells);
  for (int first = 0; first < cells; first += wave) {
    const int count = std::min(wave, cells - first);
    Kokkos::parallel_for("kreco::polynomials::sample", HostRange(0, count), [&](int n) {
      sample_cell(function, grid, first + n, per_axis, std::span(own_values).subspan(n * points, points),
                  &own_spans[n * shape.dim], rounding);
    });
    Kokkos::DefaultHostExecutionSpace().fence("kreco::polynomials::sampled");
    if (!all_finite(own_values)) throw InputError("the function to fit is not finite everywhere on the grid");
    Kokkos::deep_copy(exec, values, HostView<double>(own_values.data(), own_values.size()));
    Kokkos::deep_copy(exec, spans, HostView<Span>(own_spans.data(), own_spans.size()));
    workspace_->kernel.launch_on_segments<FitSpace>(exec, count, pages, count * pages,
                                                    FitLattice{lattice, first, values, spans, results, pages});
    exec.fence("kreco::polynomials::wave");
  }
  Fit fit = collect(exec, shape, grid, results);
  fit.single_error = rounding.judge(fit);
  return fit;
}

}  // namespace kreco::polynomials
