#pragma once

// Which terms a polynomial has, and in what order.

#include <algorithm>
#include <cstdint>

namespace kreco::polynomials {

inline constexpr int largest_dim = 32;
inline constexpr int largest_degree = 32;
inline constexpr int most_terms = 100'000;

/// A term of degree g is x[i1] ... x[ig] with i1 <= ... <= ig, or i1 < ... < ig if interaction-only.
/// Terms are ordered by degree, then by (i1, ..., ig), as in O2 and scikit-learn.
struct Shape {
  int dim = 1;
  int degree = 0;
  bool interaction_only = false;

  friend constexpr bool operator==(const Shape&, const Shape&) = default;

  /// The number of terms, for a dim and degree within their limits. It stops growing beyond most_terms.
  [[nodiscard]] constexpr int terms() const {
    std::int64_t total = 1;
    std::int64_t of_degree = 1;
    for (int g = 1; g <= degree && total <= most_terms; ++g) {
      of_degree = of_degree * (interaction_only ? dim - g + 1 : dim + g - 1) / g;
      total += of_degree;
    }
    return static_cast<int>(total);
  }
};

/// The terms form a tree: each is its parent times one coordinate. A term's children are adjacent, by rising axis.
struct Term {
  int degree = 0;
  int parent = -1;
  int axis = -1;
  int first_child = 0;
  int children = 0;
};

/// Fills an array of shape.terms() entries.
template <class Terms>
constexpr Terms grow_tree(const Shape& shape, Terms terms) {
  terms[0] = {};
  for (int parent = 0, count = 1; parent < count; ++parent) {
    Term& term = terms[parent];
    const int first_axis = shape.interaction_only ? term.axis + 1 : std::max(term.axis, 0);
    term.first_child = count;
    term.children = term.degree < shape.degree ? shape.dim - first_axis : 0;
    for (int child = 0; child < term.children; ++child) terms[count++] = {term.degree + 1, parent, first_axis + child};
  }
  return terms;
}

/// One fma of a walk through the tree, which adds a child to its term. It works on a running sum and a stack of
/// unfinished ones.
struct Step {
  enum Kind : std::uint8_t {
    descend,   ///< push sum; sum = x c[child] + c[term]
    add_leaf,  ///< sum = x c[child] + sum
    ascend,    ///< sum = x sum + c[term]
    merge,     ///< sum = x sum + pop
    stop,
  };

  Kind kind;
  std::uint8_t axis;
  int term;
  int child;
};

}  // namespace kreco::polynomials
