#pragma once

#include "kreco/core/execution.hpp"

namespace kreco::vertices {

/// A batch of events, one row a track, in any order within an event.
struct Tracks {
  Offsets events;               ///< from 0 to the number of rows
  View<const int*> track;       ///< unique in its event; it breaks ties
  View<const float*> z0;        ///< cm
  View<const float*> z0_error;  ///< cm
  View<const float*> pt;        ///< GeV
  View<const int*> n_hits;      ///< may be empty, and then passes its cut
  View<const int*> quality;     ///< likewise
};

/// One row a vertex, by falling `sum_pt2` within an event.
struct Vertices {
  View<int*> events;  ///< offsets into the rows below
  View<float*> z;
  View<float*> z_error;
  View<float*> chi2;
  View<int*> ndof;
  View<int*> n_tracks;
  View<float*> sum_pt2;
  View<int*> track_vertex;  ///< for each row of Tracks: its vertex's rank in the event, or -1
};

}  // namespace kreco::vertices
