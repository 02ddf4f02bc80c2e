#pragma once

// The track finder's `layers` and `layer_pairs` for the simulated detectors, without `modules`.

#include "kreco/candidates/conditions.hpp"

namespace kreco::simulation {

/// The constants of CMS's pixel tracking.
candidates::Conditions phase1_layer_tables();

/// Learnt from simulated events with the keys of configs/candidates_phase2.yaml.
candidates::Conditions phase2_layer_tables();

/// The same for the flat, staggered modules of the pixels' simulation, with the keys of configs/chain_phase2.yaml.
candidates::Conditions phase2_module_layer_tables();

}  // namespace kreco::simulation
