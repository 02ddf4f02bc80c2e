// Items are points. Beside the time, each benchmark reports its best time a point, and that over the time that the
// FMA units need for the polynomial's terms - 1 operations. The two are timed in turns.

#include <random>

#include "kreco/core/pipeline/stopwatch.hpp"
#include "kreco/core/polynomials/bundle.hpp"
#include "kreco/core/polynomials/evaluate.hpp"

#include "measure.hpp"

namespace kreco::bench {
namespace {

using namespace polynomials;

/// A host's points stay in its second-level cache, so that the arithmetic is what is timed.
constexpr int point_count = runs_on_host ? 12'288 : 1 << 22;

/// Independent chains of fmas in registers.
struct FmaChains {
  static constexpr int chains = 12;
  static constexpr int length = 1024;

  View<float*> values;

  KOKKOS_INLINE_FUNCTION void operator()(int pack) const {
    float* const first = &values(pack * lane_count);
    const Floats factor = load(first) * 0.0f + 0.5f;
    Array<Floats, chains> sums;
    KRECO_UNROLL
    for (int chain = 0; chain < chains; ++chain) sums[chain] = to_float(chain);
    for (int link = 0; link < length; ++link) {
      KRECO_UNROLL
      for (int chain = 0; chain < chains; ++chain) sums[chain] = fma(sums[chain], factor, factor);
    }
    KRECO_UNROLL
    for (int chain = 1; chain < chains; ++chain) sums[0] += sums[chain];
    store(first, sums[0]);
  }
};

struct Operands {
  const float* c;
  const float* columns;
  float* values;
  float scale;
};

/// The sum of the monomials, as one would write it out: on packs, with fma, and with products shared.
template <int Degree>
struct HandWritten : Operands {
  static constexpr int step = lane_count;

  KOKKOS_INLINE_FUNCTION void operator()(int item) const {
    Array<Floats, 5> x;
    KRECO_UNROLL
    for (int axis = 0; axis < 5; ++axis) x[axis] = load(columns + axis * point_count + item * step);
    // A sum and a place among the coefficients for each degree.
    Array<Floats, 4> sums{c[0], 0.0f, 0.0f, 0.0f};
    Array<const float*, 4> next{c + 1, c + 6, c + 21, c + 56};
    const auto add = [&](int degree, Floats term) {
      sums[degree - 1] = fma(term, *next[degree - 1]++, sums[degree - 1]);
    };
    KRECO_UNROLL
    for (int i = 0; i < 5; ++i) {
      add(1, x[i]);
      KRECO_UNROLL
      for (int j = i; j < 5; ++j) {
        add(2, x[i] * x[j]);
        KRECO_UNROLL
        for (int k = j; k < 5; ++k) {
          add(3, x[i] * x[j] * x[k]);
          KRECO_UNROLL
          for (int l = k; l < 5 && Degree == 4; ++l) add(4, x[i] * x[j] * x[k] * x[l]);
        }
      }
    }
    store(values + item * step, ((sums[0] + sums[1]) + (sums[2] + sums[3])) * scale);
  }
};

/// A user's own kernel around a compile-time form.
template <int Degree>
struct CompileTime : Operands {
  static constexpr int step = Bundle<float>::points;

  KOKKOS_INLINE_FUNCTION void operator()(int item) const {
    FixedForm<5, Degree>()(c, Columns<float>{columns + item * step, point_count}).store_at(values + item * step, scale);
  }
};

class Race {
 public:
  explicit Race(const Shape& shape, const Grid& grid = {})
      : set_({shape, grid, random_numbers<double>(shape.terms() * cell_count(grid))}),
        x_(copy_to_device<float>("x", random_numbers<float>(point_count * shape.dim))),
        values_("values", point_count) {}

  template <class Kernel>
  void own_kernel(benchmark::State& state) const {
    const Kernel kernel{{set_[0].coefficients, x_.data(), values_.data(), set_[0].scale}};
    run(state, [&] { Kokkos::parallel_for(Range(exec_, 0, point_count / Kernel::step), kernel); });
  }

  template <class Layout>
  void library(benchmark::State& state) const {
    const Kokkos::View<const float**, Layout, Exec::memory_space> points(x_.data(), point_count, set_[0].shape.dim);
    run(state, [&] { evaluate(exec_, set_[0], points, values_); });
  }

 private:
  template <class Real>
  static std::vector<Real> random_numbers(int count) {
    std::mt19937 random(1);
    std::vector<Real> numbers(count);
    std::ranges::generate(numbers, [&] { return std::uniform_real_distribution<Real>()(random); });
    return numbers;
  }

  template <class Body>
  void keep_best(double& best, const Body& body) const {
    const Stopwatch stopwatch;
    body();
    exec_.fence();
    best = std::min(best, stopwatch.seconds());
  }

  template <class Body>
  void run(benchmark::State& state, const Body& body) const {
    constexpr int packs = point_count / lane_count / (runs_on_host ? 48 : 1);
    double best = infinity;
    double best_chains = infinity;
    for ([[maybe_unused]] auto iteration : state) {
      keep_best(best, body);
      state.PauseTiming();
      keep_best(best_chains, [&] { Kokkos::parallel_for(Range(exec_, 0, packs), FmaChains{values_}); });
      state.ResumeTiming();
    }
    state.SetItemsProcessed(state.iterations() * point_count);
    const double per_fma = best_chains / (1.0 * packs * lane_count * FmaChains::chains * FmaChains::length);
    const double limit = per_fma * (set_[0].shape.terms() - 1);
    state.counters["best_ns"] = 1e9 * best / point_count;
    state.counters["over_limit"] = best / point_count / limit;
  }

  Exec exec_;
  PolynomialSet<float> set_;
  View<const float*> x_;
  View<float*> values_;
};

template <int Degree>
void hand_written(benchmark::State& state) {
  Race({5, Degree}).own_kernel<HandWritten<Degree>>(state);
}

template <int Degree>
void compile_time(benchmark::State& state) {
  Race({5, Degree}).own_kernel<CompileTime<Degree>>(state);
}

void run_time(benchmark::State& state, const Shape& shape) { Race(shape).library<Kokkos::LayoutLeft>(state); }
void run_time_rows(benchmark::State& state, const Shape& shape) { Race(shape).library<Kokkos::LayoutRight>(state); }

void run_time_grid(benchmark::State& state, const Shape& shape) {
  Race(shape, Grid(shape.dim, {0, 1, 5})).library<Kokkos::LayoutLeft>(state);
}

void polynomial(benchmark::State& state, void (*race)(benchmark::State&)) { race(state); }
void polynomial(benchmark::State& state, void (*race)(benchmark::State&, const Shape&), Shape shape) {
  race(state, shape);
}

BENCHMARK_CAPTURE(polynomial, 5d_degree3_hand_written, hand_written<3>)->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree3_compile_time, compile_time<3>)->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree3_run_time, run_time, {5, 3})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree3_run_time_rows, run_time_rows, {5, 3})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree3_run_time_grid, run_time_grid, {5, 3})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree4_hand_written, hand_written<4>)->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree4_compile_time, compile_time<4>)->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree4_run_time, run_time, {5, 4})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree4_run_time_rows, run_time_rows, {5, 4})->Apply(timed);
// These have no compiled form.
BENCHMARK_CAPTURE(polynomial, 1d_degree20_run_time, run_time, {1, 20})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 3d_degree3_run_time, run_time, {3, 3})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 5d_degree5_run_time, run_time, {5, 5})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 6d_degree3_run_time, run_time, {6, 3})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 7d_degree4_interaction_run_time, run_time, {7, 4, true})->Apply(timed);
BENCHMARK_CAPTURE(polynomial, 10d_degree4_run_time, run_time, {10, 4})->Apply(timed);

}  // namespace
}  // namespace kreco::bench
