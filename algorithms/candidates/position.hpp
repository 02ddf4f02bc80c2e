#pragma once

#include <array>
#include <optional>

namespace kreco::candidates {

/// The azimuth is a whole number, with this many to the turn.
inline constexpr int full_turn = 65536;

/// A hit as the cuts see it: relative to the beam spot.
struct Position {
  float x;
  float y;
  float z;
  float r;
  int phi;
};

/// None for a hit that the finder would not use.
std::optional<Position> position_of(float x, float y, float z, const std::array<float, 3>& beam_spot);

}  // namespace kreco::candidates
