#pragma once

// What `kreco derive` and `kreco validate` read of a dataset with truth.

#include <unordered_map>

#include "kreco/simulation/candidates/simulation.hpp"

namespace kreco::simulation {

/// Only `event`, `track`, `q_over_pt`, `d0` and `z0`.
io::RecordLayout<TrueTrack> perigees_layout();

/// Whether a true track starts near the beam spot, with at least this pt.
bool is_prompt(const TrueTrack& track, float pt_min, float z0_max);

/// The layer of each module.
class LayerMap {
 public:
  explicit LayerMap(const io::DatasetReader& conditions);

  /// Throws an InputError for an unknown module, which names `table` as the one that has it.
  [[nodiscard]] int of(int module, const std::string& table) const;

 private:
  std::unordered_map<int, int> layers_;
};

}  // namespace kreco::simulation
