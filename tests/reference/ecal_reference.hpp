#pragma once

#include <array>

#include "kreco/simulation/ecal/simulation.hpp"

namespace kreco::reference {

struct RecHit {
  double amplitude = 0;
  double energy = 0;
  double time = 0;
  double time_error = -1;
  double chi2 = 0;
  std::uint32_t flags = 0;
  std::array<double, ecal::pulse_count> bx_amplitude{};
};

/// One frame, in double precision, written to be read beside docs/ecal.md.
RecHit reconstruct(const ecal::Parameters& parameters, const ecal::Conditions& conditions, const ecal::Channel& channel,
                   const simulation::SimulatedFrame& frame);

}  // namespace kreco::reference
