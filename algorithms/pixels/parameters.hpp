#pragma once

#include <array>
#include <cstdint>

namespace kreco::pixels {

/// The team kernels, as `launch:` names them.
inline constexpr std::array kernel_names{"tile", "label", "locate"};

enum class Estimator : std::uint8_t { generic, centroid };
enum class Duplicates : std::uint8_t { sum, drop };
enum class BadPixels : std::uint8_t { refuse, drop };

/// The `pixels:` section, which docs/pixels.md explains.
struct Parameters {
  Estimator estimator = Estimator::generic;
  std::array<float, 3> origin{};  ///< where Estimator::generic takes particles to come from, in cm
  Duplicates duplicates = Duplicates::sum;
  BadPixels bad_pixels = BadPixels::refuse;
  bool links = false;  ///< whether to fill Hits::pixel_hit
};

/// Throws a ParameterError for the first bad value.
void check(const Parameters& parameters);

}  // namespace kreco::pixels
