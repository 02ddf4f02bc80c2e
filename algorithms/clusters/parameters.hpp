#pragma once

#include <array>
#include <cstdint>
#include <variant>
#include <vector>

namespace kreco::clusters {

/// The team kernels, as `launch:` names them. `share` splits the hits' energy among the seeds.
inline constexpr std::array kernel_names{"connect", "share", "fractions"};

enum class Preset : std::uint8_t { hcal, ecal };
enum class BadHits : std::uint8_t { error, skip };

/// One value for all depths, or a list that starts at depth 1.
using ByDepth = std::variant<float, std::vector<float>>;

/// All in GeV.
struct LayerParameters {
  ByDepth threshold;
  ByDepth seed_threshold;
  ByDepth seed_pt = 0.0f;
  ByDepth log_weight_scale = 0.0f;  ///< 0 means the channel's threshold
};

/// The `clusters:` section, which docs/clusters.md explains. The defaults are those of the HCAL in 2023.
struct Parameters {
  LayerParameters barrel{std::vector{0.4f, 0.3f, 0.3f, 0.3f}, std::vector{0.6f, 0.5f, 0.5f, 0.5f}};
  LayerParameters endcap{std::vector{0.1f, 0.2f, 0.2f, 0.2f, 0.2f, 0.2f, 0.2f},
                         std::vector{0.1375f, 0.275f, 0.275f, 0.275f, 0.275f, 0.275f, 0.275f}};

  int seed_neighbours = 4;
  int topo_neighbours = 8;
  int position_neighbours = 4;

  float shower_sigma = 10.0f;  ///< cm
  int max_iterations = 50;
  float stop_tolerance = 1e-8f;
  float min_fraction = 1e-7f;
  float min_weight = 1e-20f;

  BadHits bad_hits = BadHits::error;
};

Parameters defaults_of(Preset preset);

/// Throws a ParameterError for the first bad value.
void check(const Parameters& parameters);

/// GeV. A hit with more energy is a bad hit.
inline constexpr float largest_energy = 1e6f;

/// The time of a hit or a cluster that has none.
inline constexpr float no_time = -999.0f;

}  // namespace kreco::clusters
