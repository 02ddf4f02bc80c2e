// The example of docs/polynomials.md.

#include <catch2/catch_test_macros.hpp>

#include "kreco/core/polynomials/fit.hpp"
#include "kreco/core/polynomials/polynomial.hpp"

namespace example {
namespace {

namespace poly = kreco::polynomials;

kreco::View<float*> gain_curve(int count) {
  // Fit sqrt(1 + x y) with quadratics on 8 x 4 cells, and bring the result to the device.
  const auto model = [](std::span<const double> x) { return std::sqrt(1 + x[0] * x[1]); };
  const poly::Fit fit = poly::Fitter().fit({.dim = 2, .degree = 2}, {{0, 2, 9}, {0, 1, 5}}, model, 4);
  const poly::PolynomialSet<float> set(fit.polynomial);
  const poly::Polynomial<float> gain = set[0];

  const kreco::View<float*> result("result", count);
  Kokkos::parallel_for(
      count, KOKKOS_LAMBDA(int i) {
        const float x[] = {0.01f * static_cast<float>(i), 0.5f};
        const float c[] = {1, 0, 0, 0, 2, 0};                 // 1 + 2 x y
        result(i) = gain(x) / poly::FixedForm<2, 2>()(c, x);  // a run-time shape, and a compile-time one
      });
  Kokkos::fence();  // before `set` gives back its memory
  return result;
}

TEST_CASE("The manual's example gives what it says", "[polynomials]") {
  const auto values = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), gain_curve(200));
  for (int i = 0; i < 200; ++i) CHECK(std::abs(values(i) - std::sqrt(1 + 0.005 * i) / (1 + 0.01 * i)) < 1e-3);
}

}  // namespace
}  // namespace example
