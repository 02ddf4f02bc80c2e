#include "kreco/core/polynomials/polynomial.hpp"

#include <algorithm>

#include "kreco/core/teams/huge_pages.hpp"

namespace kreco::polynomials {

template <class Real>
PolynomialSet<Real>::PolynomialSet(std::span<const Definition> definitions) {
  std::vector<Axis<Real>> axes;
  std::vector<Step> steps;
  std::size_t count = overrun;
  for (const Definition& definition : definitions) {
    refuse(find_flaw<Real>(definition));
    count += definition.coefficients.size();
    std::ranges::copy(make_axes<Real>(definition.grid, definition.shape.terms()), std::back_inserter(axes));
    std::ranges::copy(walk_steps(definition.shape), std::back_inserter(steps));
  }
  coefficients_ = make_in_huge_pages<Real>("kreco::polynomials::coefficients", count, [&](std::span<Real> all) {
    auto next = all.begin();
    for (const Definition& definition : definitions) next = std::ranges::copy(definition.coefficients, next).out;
    std::fill(next, all.end(), Real{0});
  });
  axes_ = copy_to_device<Axis<Real>>("kreco::polynomials::axes", axes);
  steps_ = copy_to_device<Step>("kreco::polynomials::steps", steps);

  const Real* next_coefficient = coefficients_.data();
  const Axis<Real>* next_axis = axes_.data();
  const Step* next_step = steps_.data();
  for (const auto& [shape, grid, values, scale] : definitions) {
    const WalkedForm walk{next_step, shape.dim};
    on_host_.push_back({shape, static_cast<Real>(scale), next_coefficient, grid.empty() ? nullptr : next_axis, walk});
    next_coefficient += values.size();
    next_axis += grid.size();
    next_step += shape.terms();
  }
  on_device_ = copy_to_device<Polynomial<Real>>("kreco::polynomials::handles", on_host_);
}

template class PolynomialSet<float>;
template class PolynomialSet<double>;

}  // namespace kreco::polynomials
