#include "kreco/core/polynomials/definition.hpp"

#include <cmath>
#include <limits>

namespace kreco::polynomials {
namespace {

std::optional<Flaw> find_excess(const std::string& member, int value, int least, int most) {
  if (value >= least && value <= most) return std::nullopt;
  return Flaw{member, "must be from " + std::to_string(least) + " to " + std::to_string(most) + ", not " +
                          std::to_string(value)};
}

template <class Real>
constexpr const char* in_precision = std::is_same_v<Real, float> ? " in single precision" : "";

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

int cell_count(const Grid& grid) {
  int cells = 1;
  for (const GridAxis& axis : grid) cells *= axis.vertices - 1;
  return cells;
}

std::vector<Term> term_tree(const Shape& shape) { return grow_tree(shape, std::vector<Term>(shape.terms())); }

std::vector<Step> walk_steps(const Shape& shape) {
  std::vector<Step> steps;
  plan_walk(term_tree(shape), 0, steps);
  steps.push_back({Step::stop, 0, 0, 0});
  return steps;
}

std::optional<Flaw> find_flaw(const Shape& shape) {
  if (auto flaw = find_excess("dim", shape.dim, 1, largest_dim)) return flaw;
  if (auto flaw = find_excess("degree", shape.degree, 0, largest_degree)) return flaw;
  if (shape.terms() <= most_terms) return std::nullopt;
  return Flaw{"degree", std::to_string(shape.degree) + " in " + std::to_string(shape.dim) +
                            " dimensions gives more than " + std::to_string(most_terms) + " terms"};
}

template <class Real>
std::optional<Flaw> find_flaw(const std::string& member, double number) {
  if (std::isfinite(static_cast<Real>(number))) return std::nullopt;
  return Flaw{member, std::string("must be finite") + (std::isfinite(number) ? in_precision<Real> : "")};
}

template <class Real>
std::optional<Flaw> find_flaw(const GridAxis& axis) {
  constexpr int most_vertices = 1 << 24;  // a float counts this far
  if (auto flaw = find_excess("vertices", axis.vertices, 2, most_vertices)) return flaw;
  if (auto flaw = find_flaw<Real>("min", axis.min)) return flaw;
  if (auto flaw = find_flaw<Real>("max", axis.max)) return flaw;
  if (axis.min >= axis.max) return Flaw{"max", "must be above min"};
  const Real length = static_cast<Real>(axis.max) - static_cast<Real>(axis.min);
  if (std::isfinite(length) && std::isfinite(static_cast<Real>(axis.vertices) / length)) return std::nullopt;
  return Flaw{"max", std::string("is too close to min, or too far from it") + in_precision<Real>};
}

template <class Real>
std::optional<Flaw> find_flaw(const Shape& shape, const Grid& grid) {
  if (auto flaw = find_flaw(shape)) return flaw;
  if (!grid.empty() && std::ssize(grid) != shape.dim) {
    return Flaw{"dim",
                "is " + std::to_string(shape.dim) + ", but the number of axes is " + std::to_string(grid.size())};
  }
  double coefficients = shape.terms();
  for (const GridAxis& axis : grid) {
    if (auto flaw = find_flaw<Real>(axis)) return flaw;
    coefficients *= axis.vertices - 1;
  }
  if (coefficients < std::numeric_limits<int>::max()) return std::nullopt;
  return Flaw{"polynomial", "needs 2^31 coefficients or more on its grid"};
}

template <class Real>
std::optional<Flaw> find_flaw(const Definition& definition) {
  if (auto flaw = find_flaw<Real>(definition.shape, definition.grid)) return flaw;
  const int terms = definition.shape.terms();
  const int cells = cell_count(definition.grid);
  if (std::ssize(definition.coefficients) != cells * terms) {
    return Flaw{"polynomial", "has " + std::to_string(definition.coefficients.size()) + " coefficients, and needs " +
                                  std::to_string(terms) +
                                  (cells > 1 ? " for each of " + std::to_string(cells) + " cells" : "")};
  }
  if (const auto bad = first_not_finite<Real>(definition.coefficients)) {
    return find_flaw<Real>("coefficients", definition.coefficients[*bad]);
  }
  return find_flaw<Real>("scale", definition.scale);
}

void refuse(const std::optional<Flaw>& flaw) {
  if (flaw) throw InputError("bad polynomial: " + flaw->member + " " + flaw->complaint);
}

RowError unknown_polynomial(const std::string& table, std::size_t row, std::uint32_t id) {
  return {table, row, "polynomial", std::to_string(id) + " is not an id of the table polynomials"};
}

RowError narrow_point(std::size_t row, std::uint32_t id, int dim, int width) {
  return {"points", row, "x",
          "polynomial " + std::to_string(id) + " has " + std::to_string(dim) + " dimensions, and x has only " +
              std::to_string(width)};
}

template std::optional<Flaw> find_flaw<float>(const std::string&, double);
template std::optional<Flaw> find_flaw<double>(const std::string&, double);
template std::optional<Flaw> find_flaw<float>(const GridAxis&);
template std::optional<Flaw> find_flaw<double>(const GridAxis&);
template std::optional<Flaw> find_flaw<float>(const Shape&, const Grid&);
template std::optional<Flaw> find_flaw<double>(const Shape&, const Grid&);
template std::optional<Flaw> find_flaw<float>(const Definition&);
template std::optional<Flaw> find_flaw<double>(const Definition&);

}  // namespace kreco::polynomials
