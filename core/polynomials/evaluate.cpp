#include "kreco/core/polynomials/evaluate.hpp"

#include "kreco/core/errors.hpp"
#include "kreco/core/polynomials/bundle.hpp"
#include "kreco/core/polynomials/cell_lanes.hpp"
#include "kreco/core/teams/heavy_loop.hpp"

namespace kreco::polynomials {
namespace {

template <class Real>
struct Row {
  const Real* first;
  std::ptrdiff_t stride;

  KRECO_INLINE Real operator[](int axis) const { return first[axis * stride]; }
};

template <class Real>
struct Job {
  Polynomial<Real> polynomial;
  const Real* x;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t axis_stride;
  const int* rows;  ///< null for all
  int count;
  Real* values;

  [[nodiscard]] KRECO_INLINE int row(int item) const { return rows == nullptr ? item : rows[item]; }
  [[nodiscard]] KRECO_INLINE Row<Real> point(int item) const { return {x + row(item) * row_stride, axis_stride}; }
};

#ifndef KRECO_VECTOR_LANES

template <class Real, class Form>
struct Evaluate : Job<Real> {
  static constexpr int block = 1;

  Form form;

  KOKKOS_INLINE_FUNCTION void operator()(int item) const {
    this->values[this->row(item)] = this->polynomial(form, this->point(item));
  }
};

#else

/// Takes a block of points at a time, and works on a copy of them unless they already lie in whole columns.
template <class Real, class Form>
struct Evaluate : Job<Real> {
  static constexpr bool is_walked = std::is_same_v<Form, WalkedForm>;
  /// A walk has only one running sum, which may fill the registers.
  using Value = std::conditional_t<is_walked, Bundle<Real, 12>, Bundle<Real>>;
  static constexpr int block = (is_walked ? 24 : 64) * lanes_of<Real>;
  using Column = Array<Real, block>;

  Form form;

  void operator()(int number) const {
    const int first = number * block;
    const int size = min(block, this->count - first);
    const bool is_adjacent = this->rows == nullptr && size == block;
    const bool has_grid = this->polynomial.axes != nullptr;
    if (is_adjacent && !has_grid && this->row_stride == 1) {
      in_one_cell(this->x + first, this->axis_stride, this->values + first, {});
      return;
    }
    alignas(64) Array<Real, Form::most_axes * block> columns;
    alignas(64) Column results;
    Real* const values = is_adjacent ? this->values + first : results.data();
    copy_points(first, size, columns.data());
    if (has_grid) {
      on_grid(columns.data(), values);
    } else {
      in_one_cell(columns.data(), block, values, rows_of_block(number + 1));
    }
    if (is_adjacent) return;
    for (int item = 0; item < size; ++item) this->values[this->row(first + item)] = results[item];
  }

  /// Lanes beyond `size` repeat the last point.
  KRECO_STEP void copy_points(int first, int size, Real* __restrict columns) const {
    const Job<Real> job = *this;
    if constexpr (std::is_same_v<Real, float>) {
      if (job.axis_stride == 1 && form.dim >= 4) {
        if (job.rows == nullptr && size == block) {
          transpose(columns, [&](int item) { return job.x + (first + std::ptrdiff_t{item}) * job.row_stride; });
        } else {
          transpose(columns, [&](int item) { return job.point(first + min(item, size - 1)).first; });
        }
        return;
      }
    }
    for (int item = 0; item < block; ++item) {
      const Row<Real> point = job.point(first + min(item, size - 1));
      for (int axis = 0; axis < form.dim; ++axis) columns[axis * block + item] = point[axis];
    }
  }

  /// Four coordinates at a time. The last four may overlap those before them.
  template <class RowOf>
  KRECO_INLINE void transpose(float* columns, const RowOf& row_of) const {
    for (int item = 0; item < block; item += lane_count) {
      for (int next = 0; next < form.dim; next += 4) {
        const int axis = min(next, form.dim - 4);
        const LaneRows<4> four([&](int lane) { return row_of(item + lane) + axis; });
        KRECO_UNROLL
        for (int k = 0; k < 4; ++k) {
          if (axis + k >= next) store(columns + (axis + k) * block + item, four[k]);
        }
      }
    }
  }

  /// The memory of a block's points, if they are adjacent rows.
  [[nodiscard]] std::span<const Real> rows_of_block(int number) const {
    if (this->rows != nullptr || this->axis_stride != 1 || number >= this->count / block) return {};
    return {this->point(number * block).first, static_cast<std::size_t>((block - 1) * this->row_stride)};
  }

  /// The arithmetic leaves the memory idle, so it fetches what is `upcoming` meanwhile.
  KRECO_STEP void in_one_cell(const Real* columns, std::ptrdiff_t stride, Real* values,
                              std::span<const Real> upcoming) const {
    constexpr std::size_t line = floats_per_cache_line * sizeof(float) / sizeof(Real);
    const std::size_t per_bundle = upcoming.size() / (block / Value::points);
    const Real* const coefficients = this->polynomial.coefficients;
    for (int item = 0; item < block; item += Value::points) {
      for (std::size_t k = 0; k < per_bundle; k += line) prefetch(&upcoming[k]);
      upcoming = upcoming.subspan(per_bundle);
      form(coefficients, Columns<Real, Value>{columns + item, stride}).store_at(values + item, this->polynomial.scale);
    }
  }

  KRECO_STEP void on_grid(Real* columns, Real* values) const {
    Array<int, block> cells{};
    for (int number = 0; number < form.dim; ++number) {
      const Axis<Real> axis = this->polynomial.axes[number];
      Real* const x = columns + number * block;
      for (int item = 0; item < block; ++item) x[item] = axis.clamp(x[item]);
      for (int item = 0; item < block; ++item) cells[item] += axis.offset(x[item]);
    }
    for (int item = 0; item < block; item += lanes_of<Real>) {
      const CellLanes<Real, Form> coefficients{this->polynomial.coefficients, &cells[item]};
      Array<PackOf<Real>, Form::most_axes> x;
      for (int axis = 0; axis < form.dim; ++axis) x[axis] = load(columns + axis * block + item);
      store(values + item, form(coefficients, x) * this->polynomial.scale);
    }
  }
};

#endif

template <class Real>
void launch(const Exec& exec, const Job<Real>& job) {
  with_form(job.polynomial, [&]<class Form>(const Form& form) {
    using Kernel = Evaluate<Real, Form>;
    launch_heavy_loop(exec, "kreco::polynomials::evaluate", divide_up(job.count, Kernel::block), Kernel{job, form});
  });
}

}  // namespace

template <class Real>
void evaluate(const Exec& exec, const Polynomial<Real>& polynomial, const std::type_identity_t<Points<Real>>& points,
              const std::type_identity_t<View<Real*>>& values, const std::optional<View<const int*>>& rows) {
  if (points.extent_int(1) < polynomial.shape.dim || values.size() < points.extent(0)) {
    throw InputError("evaluate needs " + std::to_string(polynomial.shape.dim) +
                     " coordinates and room for a value for each point");
  }
  const Job<Real> job{polynomial,
                      points.data(),
                      static_cast<std::ptrdiff_t>(points.stride(0)),
                      static_cast<std::ptrdiff_t>(points.stride(1)),
                      rows ? rows->data() : nullptr,
                      rows ? rows->extent_int(0) : points.extent_int(0),
                      values.data()};
  launch(exec, job);
}

template void evaluate(const Exec&, const Polynomial<float>&, const Points<float>&, const View<float*>&,
                       const std::optional<View<const int*>>&);
template void evaluate(const Exec&, const Polynomial<double>&, const Points<double>&, const View<double*>&,
                       const std::optional<View<const int*>>&);

}  // namespace kreco::polynomials
