#pragma once

// The detector, as the tables `modules`, `layers` and `layer_pairs`. docs/candidates.md explains the columns.

#include <array>
#include <limits>
#include <vector>

namespace kreco::candidates {

inline constexpr float no_limit = std::numeric_limits<float>::infinity();

struct Module {
  int module = 0;
  int layer = 0;  ///< the module is switched off unless this is among the layers
};

struct Layer {
  int layer = 0;
  float rz_tolerance = 0.0f;  ///< for triplets whose middle hit is here
  float d0_max = 0.0f;        ///< for triplets whose first hit is here
};

/// Two layers that make doublets, and the cuts on those.
struct LayerPair {
  int inner = 0;
  int outer = 0;
  float phi_max = 0.0f;
  int start = 1;  ///< 1 if a chain may begin with this pair, else 0
  float inner_z_min = -no_limit;
  float inner_z_max = no_limit;
  float inner_r_min = -no_limit;
  float inner_r_max = no_limit;
  float outer_z_min = -no_limit;
  float outer_z_max = no_limit;
  float outer_r_min = -no_limit;
  float outer_r_max = no_limit;
  float dz_min = -no_limit;
  float dz_max = no_limit;
  float dr_max = no_limit;
  float size_min = 0.0f;
  float size_step_max = no_limit;
  float size_slope = 0.0f;
  float size_miss_max = no_limit;
};

/// A pair's range for one quantity. Both ends are included.
struct Window {
  const char* name;
  float LayerPair::* min;
  float LayerPair::* max;
};

inline constexpr std::array pair_windows{Window{"inner_z", &LayerPair::inner_z_min, &LayerPair::inner_z_max},
                                         Window{"inner_r", &LayerPair::inner_r_min, &LayerPair::inner_r_max},
                                         Window{"outer_z", &LayerPair::outer_z_min, &LayerPair::outer_z_max},
                                         Window{"outer_r", &LayerPair::outer_r_min, &LayerPair::outer_r_max},
                                         Window{"dz", &LayerPair::dz_min, &LayerPair::dz_max}};

inline constexpr float widest_phi_max = 1.5f;

struct Conditions {
  std::vector<Module> modules;
  std::vector<Layer> layers;
  std::vector<LayerPair> pairs;
};

/// Throws a RowError for the first bad row.
void check(const Conditions& conditions);

/// Whether the pairs lead from one layer to the other, in any number of steps or in none.
bool leads_to(const std::vector<LayerPair>& pairs, int from, int to);

}  // namespace kreco::candidates
