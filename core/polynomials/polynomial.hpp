#pragma once

// Polynomials in device memory, with shapes given at run time.

#include <span>
#include <vector>

#include "kreco/core/polynomials/axis.hpp"
#include "kreco/core/polynomials/forms.hpp"

namespace kreco::polynomials {

// ALICE's shapes. A run-time shape that matches one of them runs its compiled form.
using Cubic5 = FixedForm<5, 3>;
using Quartic5 = FixedForm<5, 4>;

/// A light handle for kernels to capture. Its memory belongs to a PolynomialSet.
template <class Real>
struct Polynomial {
  Shape shape;
  Real scale;
  const Real* coefficients;
  const Axis<Real>* axes;  ///< null without a grid
  WalkedForm walk;

  template <class Form>
  [[nodiscard]] KRECO_INLINE bool has_form() const {
    return shape.dim == Form::dim && shape.degree == Form::degree && shape.interaction_only == Form::interaction_only;
  }

  /// The value at one point, by a form of this shape. x[axis] is a Real.
  template <class Form, class Point>
  KRECO_INLINE Real operator()(const Form& form, const Point& x) const {
    Array<Real, Form::most_axes> inside{};
    int cell = 0;
    for (int axis = 0; axis < form.dim; ++axis) {
      inside[axis] = axes == nullptr ? x[axis] : axes[axis].clamp(x[axis]);
      if (axes != nullptr) cell += axes[axis].offset(inside[axis]);
    }
    return scale * form(coefficients + cell, inside);
  }

  template <class Point>
  KOKKOS_INLINE_FUNCTION Real operator()(const Point& x) const {
    if (has_form<Cubic5>()) return (*this)(Cubic5(), x);
    if (has_form<Quartic5>()) return (*this)(Quartic5(), x);
    return (*this)(walk, x);
  }
};

/// Calls body(form) on the host with the fastest form of the shape, so that a kernel launched there need not choose.
template <class Real, class Body>
decltype(auto) with_form(const Polynomial<Real>& polynomial, const Body& body) {
  if (polynomial.template has_form<Cubic5>()) return body(Cubic5());
  if (polynomial.template has_form<Quartic5>()) return body(Quartic5());
  return body(polynomial.walk);
}

/// Holds polynomials on the device. Copies share the memory.
template <class Real>
class PolynomialSet {
 public:
  /// This many Reals may be read beyond the last cell.
  static constexpr int overrun = 3;

  PolynomialSet() = default;
  /// Throws an InputError for a definition with a flaw.
  explicit PolynomialSet(std::span<const Definition> definitions);
  explicit PolynomialSet(const Definition& definition) : PolynomialSet(std::span(&definition, 1)) {}

  [[nodiscard]] int size() const { return static_cast<int>(on_host_.size()); }
  [[nodiscard]] const Polynomial<Real>& operator[](int index) const { return on_host_[index]; }
  /// For a kernel that picks among them.
  [[nodiscard]] const View<const Polynomial<Real>*>& on_device() const { return on_device_; }

 private:
  View<const Real*> coefficients_;  ///< polynomial after polynomial, with no gaps
  View<const Axis<Real>*> axes_;
  View<const Step*> steps_;
  View<const Polynomial<Real>*> on_device_;
  std::vector<Polynomial<Real>> on_host_;
};

}  // namespace kreco::polynomials
