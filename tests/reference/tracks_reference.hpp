#pragma once

#include <array>
#include <span>

#include "kreco/simulation/tracks/pixel_transport.hpp"
#include "kreco/tracks/parameters.hpp"

namespace kreco::reference {

/// All is 0 unless the status is `fitted`.
struct FittedHelix {
  tracks::Status status = tracks::fitted;
  bool quality = false;
  std::array<double, 5> parameters{};  ///< phi, d0, q_over_pt, cot_theta, z0
  std::array<double, 15> cov{};
  double chi2_ndof = 0;

  bool operator==(const FittedHelix&) const = default;
};

/// One track from its hits, inside out, by their global covariances. It is in double precision, and forms every matrix
/// that the methods are usually stated with. `modules`, listed by id, give the material if they have it.
FittedHelix fit_track(const tracks::Parameters& parameters, std::span<const simulation::PixelHit> hits,
                      std::span<const tracks::Module> modules = {});

}  // namespace kreco::reference
