#pragma once

#include <span>

#include "kreco/core/teams/id_index.hpp"
#include "kreco/core/teams/team.hpp"
#include "kreco/tracks/parameters.hpp"

namespace kreco::tracks {

/// The modules' axes and material, on the device.
class Frames {
 public:
  struct Frame {
    Array<float, 8> axes;  ///< u and v, each padded to four
  };

  struct Sheet {
    Array<float, 4> values;  ///< the unit normal, and the material
  };

  explicit Frames(std::span<const Module> modules);

  /// Small module ids index the frames directly, so that a hit needs no look-up.
  [[nodiscard]] KRECO_INLINE bool are_by_id() const { return known_.extent(0) > 0; }

  /// Only if are_by_id().
  [[nodiscard]] KRECO_INLINE bool knows_all(const Team& team, const int* modules, int count) const {
    const std::uint8_t* const known = known_.data();
    const auto places = static_cast<unsigned>(known_.extent(0));
    return !for_each_any(team, count, [=](int k) { return static_cast<unsigned>(modules[k]) >= places; }) &&
           sum_over(team, count, [=](int k) { return int{known[modules[k]]}; }) == count;
  }

  /// Only if not are_by_id(). It is negative for an unknown module.
  [[nodiscard]] KRECO_INLINE int place_of(int module) const { return index_.find(module); }

  [[nodiscard]] const Frame* data() const { return frames_.data(); }
  [[nodiscard]] bool has_material() const { return sheets_.extent(0) > 0; }
  /// In the places of the frames.
  [[nodiscard]] const Sheet* sheets() const { return sheets_.data(); }

 private:
  IdIndex index_;
  View<const Frame*> frames_;
  View<const Sheet*> sheets_;
  View<const std::uint8_t*> known_;
};

}  // namespace kreco::tracks
