#pragma once

#include <array>
#include <cstdint>

namespace kreco::dedx {

/// The team kernels, as `launch.kernels` names them.
inline constexpr std::array kernel_names{"group", "average", "fit"};

/// How a charge is corrected for the track's angles and drift.
enum class Topology : std::uint8_t { polynomial, path_length, none };

/// The keys under `dedx:` that concern tracks. docs/dedx.md describes them.
struct Parameters {
  Topology topology = Topology::polynomial;
  bool apply_gain = false;  ///< true if the charges are not yet divided by the pad's gain
  int truncate_low = 2;     ///< in 128ths
  int truncate_high = 77;
  bool use_sub_threshold = true;
  float default_threshold = 3.5f;  ///< ADC counts
  float gain_max = 2.0f;
  float residual_gain_min = 0.7f;
  float residual_gain_max = 1.3f;
};

/// Throws a ParameterError.
void check(const Parameters& parameters);

}  // namespace kreco::dedx
