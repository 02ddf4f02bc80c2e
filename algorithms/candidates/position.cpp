#include "kreco/candidates/position.hpp"

#include "kreco/candidates/kernels/azimuth.hpp"

namespace kreco::candidates {

std::optional<Position> position_of(float x, float y, float z, const std::array<float, 3>& beam_spot) {
  Position position{x - beam_spot[0], y - beam_spot[1], z - beam_spot[2], 0.0f, 0};
  position.r = sqrt(position.x * position.x + position.y * position.y);
  if (!is_in_range(position.r, position.z)) return std::nullopt;
  position.phi = azimuth(position.x, position.y);
  return position;
}

}  // namespace kreco::candidates
