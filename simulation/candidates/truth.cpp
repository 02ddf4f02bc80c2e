#include "kreco/simulation/candidates/truth.hpp"

#include <cmath>

#include "kreco/candidates/stage/tables.hpp"
#include "kreco/core/io/conditions.hpp"

namespace kreco::simulation {

io::RecordLayout<TrueTrack> perigees_layout() {
  return io::RecordLayout<TrueTrack>("truth")
      .column("event", &TrueTrack::event)
      .column("track", &TrueTrack::track)
      .column("q_over_pt", &TrueTrack::q_over_pt)
      .column("d0", &TrueTrack::d0)
      .column("z0", &TrueTrack::z0);
}

bool is_prompt(const TrueTrack& track, float pt_min, float z0_max) {
  constexpr float d0_max = 0.1f;
  return std::abs(track.q_over_pt) * pt_min <= 1 && std::abs(track.d0) <= d0_max && std::abs(track.z0) <= z0_max;
}

LayerMap::LayerMap(const io::DatasetReader& conditions) {
  io::require_conditions(conditions, "modules");
  const candidates::Conditions given{io::read_records(conditions, candidates::modules_layout()), {}, {}};
  try {
    check(given);
  } catch (const RowError& error) {
    throw error.in(conditions.location("modules"));
  }
  for (const auto& [module, layer] : given.modules) layers_[module] = layer;
}

int LayerMap::of(int module, const std::string& table) const {
  const auto found = layers_.find(module);
  if (found != layers_.end()) return found->second;
  throw InputError(table + ": module " + std::to_string(module) + " is not in the table modules");
}

}  // namespace kreco::simulation
