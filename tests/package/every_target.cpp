// Every public header compiles, every target links, and inline code agrees with the compiled libraries.

#include <cstdio>
#include <exception>
#include <stdexcept>

#include "kreco/candidates/finder.hpp"
#include "kreco/clusters/clusterer.hpp"
#include "kreco/core/machine.hpp"
#include "kreco/core/polynomials/bundle.hpp"
#include "kreco/core/polynomials/fit.hpp"
#include "kreco/core/polynomials/mixed_evaluator.hpp"
#include "kreco/dedx/estimator.hpp"
#include "kreco/ecal/reconstructor.hpp"
#include "kreco/pixels/finder.hpp"
#include "kreco/tracks/fitter.hpp"
#include "kreco/vertices/finder.hpp"

namespace {

namespace poly = kreco::polynomials;

/// How many of the values that our own kernel computes differ from the library's.
int polynomial_differences() {
  const auto model = [](std::span<const double> x) { return std::sqrt(1 + x[0] * x[1]); };
  const poly::Fit fit = poly::Fitter().fit({.dim = 2, .degree = 3}, {{0, 2, 9}, {0, 1, 5}}, model, 5);
  const poly::PolynomialSet<float> set(fit.polynomial);
  const poly::Polynomial<float> polynomial = set[0];

  constexpr int count = 1000;
  const kreco::Exec exec;
  const kreco::View<float**> points("points", count, 2);
  const kreco::View<float*> values("values", count);
  Kokkos::parallel_for(
      kreco::Range(exec, 0, count), KOKKOS_LAMBDA(int row) {
        points(row, 0) = 0.0021f * static_cast<float>(row);
        points(row, 1) = 0.0037f * static_cast<float>(row % 271);
      });
  poly::evaluate(exec, polynomial, points, values);
  int differences = 0;
  Kokkos::parallel_reduce(
      kreco::Range(exec, 0, count),
      KOKKOS_LAMBDA(int row, int& sum) { sum += polynomial(&points(row, 0)) == values(row) ? 0 : 1; }, differences);
  return differences;
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const kreco::candidates::Finder track_finder({}, {});
  const kreco::clusters::Clusterer clusterer({}, {});
  const kreco::dedx::Estimator estimator({.topology = kreco::dedx::Topology::none}, {});
  const kreco::ecal::Reconstructor reconstructor({}, {});
  const kreco::pixels::Finder hit_finder({}, {});
  const kreco::tracks::Fitter fitter;
  const kreco::vertices::Finder finder;

  if (kreco::lane_count != kreco::describe_machine().vector_width) {
    throw std::runtime_error("the headers and the libraries have different vector widths");
  }
  if (polynomial_differences() > 0) throw std::runtime_error("a polynomial has other bits in our own kernel");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "every_target: %s\n", error.what());
  return 1;
}
