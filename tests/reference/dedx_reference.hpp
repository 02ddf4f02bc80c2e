#pragma once

// Polynomials and dE/dx as their definitions read, in double.

#include <array>
#include <map>
#include <span>
#include <vector>

#include "kreco/simulation/dedx/simulation.hpp"

namespace kreco::reference {

/// Each term as the list of its axes, in the order of the coefficients.
std::vector<std::vector<int>> list_terms(const polynomials::Shape& shape);

struct PolynomialValue {
  double value;
  double magnitude;  ///< the sum of the terms' magnitudes, which bounds the rounding
};

/// `terms` are those of list_terms.
PolynomialValue evaluate(const polynomials::Definition& definition, const std::vector<std::vector<int>>& terms,
                         std::span<const double> x);

/// The coefficients that minimise chi2, for points that determine all of them. `x` has shape.dim entries a point.
std::vector<double> least_squares(const polynomials::Shape& shape, const std::vector<double>& x,
                                  const std::vector<double>& y, const std::vector<double>& weight);

struct TrackLoss {
  /// For q_tot and for q_max: the four stacks' means, then the track's.
  std::array<std::array<double, dedx::stack_count + 1>, 2> means{};
  std::array<int, dedx::stack_count> n_clusters{};
  std::array<int, dedx::stack_count> n_sub_threshold{};
  int n_rejected = 0;
};

class EnergyLossReference {
 public:
  EnergyLossReference(const dedx::Parameters& parameters, const dedx::Conditions& conditions);

  /// By track.
  [[nodiscard]] std::map<std::uint32_t, TrackLoss> operator()(
      const std::vector<simulation::SimulatedCluster>& event) const;

 private:
  using Charges = std::array<double, 2>;

  [[nodiscard]] const dedx::Pad* live_pad(const simulation::SimulatedCluster& cluster) const;
  [[nodiscard]] std::optional<Charges> correct(const simulation::SimulatedCluster& cluster, const dedx::Pad& pad) const;
  [[nodiscard]] TrackLoss average(const std::vector<simulation::SimulatedCluster>& clusters) const;

  dedx::Parameters parameters_;
  std::vector<dedx::Pad> pads_;
  std::vector<dedx::StackCorrection> stacks_;
  std::vector<polynomials::Definition> topology_;
  std::vector<std::vector<std::vector<int>>> terms_;
};

}  // namespace kreco::reference
