#pragma once

#include "kreco/core/execution.hpp"

namespace kreco::tracks {

/// A batch of events, one row a hit, in any order within an event. Lengths are in cm.
struct Hits {
  Offsets events;        ///< from 0 to the number of rows
  View<const int*> hit;  ///< unique in its event
  View<const float*> x;
  View<const float*> y;
  View<const float*> z;

  View<const float* [6]> cov{};  ///< xx, xy, xz, yy, yz, zz. If it is empty, the columns below give the errors
  View<const int*> module{};     ///< beside `cov` it is optional, and tells only the material
  View<const float*> var_u{};
  View<const float*> var_v{};
};

/// The same events, one row for each link from a track to a hit, in any order within an event.
struct Candidates {
  Offsets events;
  View<const int*> track;
  View<const int*> hit;
  View<const int*> order;     ///< rises from a track's innermost hit
  View<const int*> shared{};  ///< optional. Only its presence matters: see Cleaning::automatic
};

/// One row a candidate, by rising `track` within an event. Unless `status` is 0, all that follows it is 0.
struct Tracks {
  View<int*> events;  ///< offsets into the rows below
  View<int*> track;
  View<int*> n_hits;
  View<int*> status;
  View<int*> quality;
  View<float*> phi;
  View<float*> d0;
  View<float*> q_over_pt;
  View<float*> cot_theta;
  View<float*> z0;
  View<float* [15]> cov;  ///< of those five: the upper triangle, row by row
  View<float*> z0_error;
  View<float*> pt;
  View<float*> eta;
  View<float*> chi2_ndof;
  View<int*> cleaned{};  ///< a Cleaned. It is empty if there is no cleaning
};

}  // namespace kreco::tracks
