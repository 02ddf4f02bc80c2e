#pragma once

// A pulse shape from frames whose amplitudes and times are not known. docs/own_calorimeter.md has the method.

#include <vector>

#include "kreco/ecal/conditions.hpp"

namespace kreco::simulation {

/// A frame with one pulse, whose highest sample is neither the first nor the last.
struct IsolatedPulse {
  std::vector<float> signal;  ///< above the pedestal, and positive
  float noise;
};

struct PulseTemplate {
  ecal::PulseShape shape;     ///< of peak 1
  std::vector<double> peaks;  ///< where each frame that fits it has that peak, in samples; rising
};

/// There is at least one pulse. If they have no shape in common, `peaks` is empty.
PulseTemplate fit_template(const std::vector<IsolatedPulse>& pulses);

}  // namespace kreco::simulation
