#pragma once

#include <array>

#include "kreco/core/io/events/event_reader.hpp"
#include "kreco/core/pipeline/stage.hpp"

namespace kreco::tracks {

/// Counts the tracks of the first event with links whose last hit is nearer the beam than their first. Such a track
/// fits well, with the opposite charge and direction. The links must have been checked.
Count count_inward_tracks(const io::EventBatch& hits, const io::EventBatch& links,
                          const std::array<float, 3>& beam_spot);

}  // namespace kreco::tracks
