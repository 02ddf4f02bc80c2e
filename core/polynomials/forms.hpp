#pragma once

// Nested Horner over the tree of terms: H(term) = its coefficient + the sum over its children of x[axis] H(child).
// That is one fma for each term but the constant, and no other arithmetic. Both forms give the same bits.
//
// A form is called as form(c, x), where c[k] is a coefficient and x[axis] a coordinate. The result has the type of a
// coordinate: float, double, or a pack of points such as Floats.

#include <array>
#include <utility>

#include "kreco/core/math/double_lanes.hpp"
#include "kreco/core/polynomials/shape.hpp"

namespace kreco::polynomials {

template <class Point>
using ValueAt = std::remove_cvref_t<decltype(std::declval<const Point&>()[0])>;

/// A shape known to the compiler, which unrolls it whole.
template <int Dim, int Degree, bool InteractionOnly = false>
class FixedForm {
 public:
  static constexpr int dim = Dim;
  static constexpr int degree = Degree;
  static constexpr bool interaction_only = InteractionOnly;
  static constexpr int most_axes = Dim;
  static constexpr Shape shape{Dim, Degree, InteractionOnly};
  static constexpr int terms = shape.terms();
  static_assert(Dim >= 1 && Dim <= largest_dim && Degree >= 0 && Degree <= largest_degree && terms <= most_terms);

  template <class Coefficients, class Point>
  KRECO_INLINE ValueAt<Point> operator()(const Coefficients& c, const Point& x) const {
#ifdef KRECO_NO_UNROLL
    return recurse(tree[0], c[0], c, x);
#else
    return subtree<0>(c, x, std::make_integer_sequence<int, children<0>>());
#endif
  }

 private:
  static constexpr auto tree = grow_tree(shape, std::array<Term, terms>{});
  // Device code may name scalar constants only.
  template <int K>
  static constexpr int axis = tree[K].axis;
  template <int K>
  static constexpr int first_child = tree[K].first_child;
  template <int K>
  static constexpr int children = tree[K].children;

#ifdef KRECO_NO_UNROLL
  /// The same operations in a loop. With sanitizers the unrolled ones take minutes to compile.
  template <class Coefficients, class Point>
  static ValueAt<Point> recurse(const Term& term, ValueAt<Point> sum, const Coefficients& c, const Point& x) {
    for (int k = term.first_child; k < term.first_child + term.children; ++k) {
      sum = fma(x[tree[k].axis], recurse(tree[k], c[k], c, x), sum);
    }
    return sum;
  }
#endif

  template <int K, class Coefficients, class Point, int... Child>
  KRECO_INLINE static ValueAt<Point> subtree(const Coefficients& c, [[maybe_unused]] const Point& x,
                                             std::integer_sequence<int, Child...> /*children*/) {
    ValueAt<Point> sum = c[K];  // NOLINT(misc-const-correctness): only a leaf leaves it alone
    (add_child<first_child<K> + Child>(sum, c, x), ...);
    return sum;
  }

  template <int K, class Coefficients, class Point>
  KRECO_INLINE static void add_child(ValueAt<Point>& sum, const Coefficients& c, const Point& x) {
    // A copy of the constant, since Kokkos 5.0 takes an index by reference.
    sum = fma(x[int{axis<K>}], subtree<K>(c, x, std::make_integer_sequence<int, children<K>>()), sum);
  }
};

/// Any shape, as a list of steps. On many points at once, each step is decoded once for all.
struct WalkedForm {
  static constexpr int most_axes = largest_dim;

  const Step* steps;
  int dim;

  template <class Coefficients, class Point>
  KRECO_INLINE ValueAt<Point> operator()(const Coefficients& c, const Point& x) const {
    using Value = ValueAt<Point>;
    Array<Value, largest_degree> stack;
    Value* top = stack.data();
    Value sum = c[0];
    // From the arms of a switch GCC would hoist the loads of x, and then run out of registers.
    for (const Step* step = steps; step->kind != Step::stop;) {
      for (; step->kind == Step::descend; ++step) {
        *top++ = sum;
        sum = fma(x[step->axis], Value(c[step->child]), Value(c[step->term]));
      }
      for (; step->kind == Step::add_leaf; ++step) sum = fma(x[step->axis], Value(c[step->child]), sum);
      for (; step->kind == Step::ascend; ++step) sum = fma(x[step->axis], sum, Value(c[step->term]));
      for (; step->kind == Step::merge; ++step) sum = fma(x[step->axis], sum, *--top);
    }
    return sum;
  }
};

}  // namespace kreco::polynomials
