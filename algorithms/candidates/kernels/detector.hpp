#pragma once

// The conditions on the device. Layers are numbered so that every pair leads to a higher number.

#include "kreco/candidates/conditions.hpp"
#include "kreco/candidates/parameters.hpp"
#include "kreco/core/teams/id_index.hpp"

namespace kreco::candidates {

/// A pair's cuts are a row of floats, so that a pack of doublets can load a row for each lane.
struct PairCuts {
  enum Field : std::uint8_t {
    inner_z_min,
    inner_z_max,
    inner_r_min,
    inner_r_max,
    outer_z_min,
    outer_z_max,
    outer_r_min,
    outer_r_max,
    dz_min,
    dz_max,
    dr_max,
    gap_max,
    size_min,
    size_step_max,
    size_slope,
    size_miss_max,
    fields
  };

  Array<float, fields> row;
};

/// A pair's cuts on one of its two hits alone.
struct HitCuts {
  Array<float, 4> windows;  ///< of z, and of r
  float size_min;
};

/// A pair, seen from one of its layers.
struct Neighbour {
  int layer;  ///< the other one
  int pair;
  int gap_max;
  HitCuts own;
  HitCuts other;
  float size_step_max;
  int start;
  float d0_max;  ///< of the other layer
};

enum class Side : std::uint8_t { inner, outer };

/// A layer's neighbours on each side go by their rising numbers.
struct LayerLinks {
  int first_inner;  ///< among the neighbours
  int first_outer;  ///< which is where the inner ones end
  int outer_end;
  float rz_tolerance;

  [[nodiscard]] KRECO_INLINE int begin(Side side) const { return side == Side::inner ? first_inner : first_outer; }
  [[nodiscard]] KRECO_INLINE int end(Side side) const { return side == Side::inner ? first_outer : outer_end; }
  [[nodiscard]] KRECO_INLINE bool has_both_sides() const {
    return first_inner < first_outer && first_outer < outer_end;
  }
};

struct DetectorLayout {
  int layers;
  const LayerLinks* links;
  const Neighbour* neighbours;
  const PairCuts* pairs;
  float z0_max;
  // The squares of the least diameters of a track's circle.
  float doublet_diameter2;
  float triplet_diameter2;
};

class Detector {
 public:
  static constexpr int unknown_module = -1;

  /// Both have been checked.
  Detector(const Parameters& parameters, const Conditions& conditions);

  [[nodiscard]] const DetectorLayout& layout() const { return layout_; }
  [[nodiscard]] KRECO_INLINE float beam_spot(int axis) const { return beam_spot_[axis]; }

  /// The number of layers for a module that is switched off.
  [[nodiscard]] KRECO_INLINE int layer_of(int module) const { return module_layers_(modules_.find(module) + 1); }

 private:
  IdIndex modules_;
  View<const int*> module_layers_;  ///< `unknown_module`, and then each module's
  View<const LayerLinks*> links_;
  View<const Neighbour*> neighbours_;
  View<const PairCuts*> pairs_;
  DetectorLayout layout_{};
  Array<float, 3> beam_spot_;
};

}  // namespace kreco::candidates
