#pragma once

#include <cstddef>
#include <cstdint>

#include "kreco/core/execution.hpp"
#include "kreco/ecal/parameters.hpp"

namespace kreco::ecal {

/// One row a frame. Frames are independent, so a batch needs no event boundaries.
struct Digis {
  View<const std::uint32_t*> channel;
  View<const std::uint16_t* [sample_count]> adc;  ///< of CMS's frames
  View<const std::uint8_t**> gain;  ///< id 1, 2, 3 for gain 12, 6, 1; 0 for saturated. Empty without gains
  View<const float**> waveform{};   ///< in place of `adc`, for any other front end
};

/// One row for each frame whose channel is known and not masked, in the order of the digis.
struct RecHits {
  View<int*> frame;  ///< the row of the digis
  View<std::uint32_t*> channel;
  View<float*> amplitude;   ///< ADC counts at gain 12
  View<float*> energy;      ///< GeV
  View<float*> time;        ///< ns
  View<float*> time_error;  ///< ns; -1 where no time was measured
  View<float*> chi2;
  View<std::uint32_t*> flags;
  View<float**> bx_amplitude;      ///< for each of FrontEnd::crossings()
  std::size_t unknown_frames = 0;  ///< skipped under UnknownChannels::skip
};

}  // namespace kreco::ecal
