#pragma once

// Least-squares fits, cell by cell, in double. docs/polynomials.md has the method.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kreco/core/launch_settings.hpp"
#include "kreco/core/polynomials/precision.hpp"

namespace kreco::polynomials {

/// Points in host memory, in any order. Every number is finite.
struct Samples {
  std::vector<double> x{};  ///< shape.dim coordinates for each point
  std::vector<double> y{};
  std::vector<double> weight{};  ///< 1 / sigma^2; empty for all 1
};

struct CellFit {
  int points = 0;  ///< on the grid, and with a weight above 0
  int rank = 0;    ///< the terms kept
  double chi2 = 0;
};

struct Fit {
  Definition polynomial;
  std::vector<CellFit> cells;
  /// What evaluating in single precision would lose at the points, relative to their values: from 0 to 1.
  /// Above `rounding_tolerance`, evaluate in double.
  double single_error = 0;
};

/// Kokkos must be running. Both fits throw an InputError for a bad argument, or if double precision cannot hold
/// the result in powers of x.
class Fitter {
 public:
  /// It is called on the host, by several threads at once.
  using Function = std::function<double(std::span<const double> x)>;

  /// `app` labels the team kernel, whose name is `fit`.
  explicit Fitter(const LaunchSettings& launch = {}, const std::string& app = "polynomials");
  ~Fitter();
  Fitter(Fitter&&) noexcept;
  Fitter& operator=(Fitter&&) noexcept;

  Fit fit(const Shape& shape, const Grid& grid, const Samples& samples);

  /// Samples each cell at `per_axis` equally spaced values of each coordinate, from face to face.
  /// All terms are determined if that is more than the degree.
  Fit fit(const Shape& shape, const Grid& grid, const Function& function, int per_axis);

  [[nodiscard]] KernelReport kernel() const;

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kreco::polynomials
