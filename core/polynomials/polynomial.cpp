#include "kreco/core/polynomials/polynomial.hpp"

#include <algorithm>

#include "kreco/core/teams/huge_pages.hpp"

namespace kreco::polynomials {
namespace {

/// Lists the steps that leave H(parent) in the sum. The parent has children.
void plan_walk(const std::vector<Term>& tree, int parent, std::vector<Step>& steps) {  // NOLINT(misc-no-recursion)
  const int first = tree[parent].first_child;
  for (int child = first; child < first + tree[parent].children; ++child) {
    const auto axis = static_cast<std::uint8_t>(tree[child].axis);
    if (tree[child].children == 0) {
      steps.push_back({child == first ? Step::descend : Step::add_leaf, axis, parent, child});
    } else {
      plan_walk(tree, child, steps);
      steps.push_back({child == first ? Step::ascend : Step::merge, axis, parent, child});
    }
  }
}

}  // namespace

template <class Real>
PolynomialSet<Real>::PolynomialSet(std::span<const Definition> definitions) {
  std::vector<Real> coefficients;
  std::vector<Axis<Real>> axes;
  std::vector<Step> steps;
  std::size_t count = overrun;
  for (const Definition& definition : definitions) count += definition.coefficients.size();
  coefficients.reserve(count);
  for (const Definition& definition : definitions) {
    refuse(find_flaw<Real>(definition));
    coefficients.insert(coefficients.end(), definition.coefficients.begin(), definition.coefficients.end());
    std::ranges::copy(make_axes<Real>(definition.grid, definition.shape.terms()), std::back_inserter(axes));
    plan_walk(term_tree(definition.shape), 0, steps);
    steps.push_back({Step::stop, 0, 0, 0});
  }
  coefficients.resize(coefficients.size() + overrun);
  coefficients_ = copy_to_huge_pages<Real>("kreco::polynomials::coefficients", coefficients);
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
