#pragma once

#include <array>
#include <cstdint>

namespace kreco::candidates {

/// The team kernels, as `launch:` names them.
inline constexpr std::array kernel_names{"sort_hits", "triplets", "fishbone", "count_chains", "write_chains"};

enum class OverLimit : std::uint8_t { fail, skip };

/// The `candidates:` section, which docs/candidates.md explains. Lengths are in cm, momenta in GeV and the field in T.
struct Parameters {
  float field = 3.8f;
  std::array<float, 3> beam_spot{};
  int min_hits = 3;
  float z0_max = 12.0f;
  float doublet_pt_min = 0.5f;
  float triplet_pt_min = 0.34689f;
  bool fishbone = true;
  float fishbone_cos2 = 0.99999f;
  std::uint64_t combinations_max = 10'000'000;
  OverLimit over_limit = OverLimit::fail;
};

/// Throws a ParameterError for the first bad value.
void check(const Parameters& parameters);

}  // namespace kreco::candidates
