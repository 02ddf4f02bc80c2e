#pragma once

#include "kreco/core/execution.hpp"

namespace kreco::candidates {

/// A batch of events, one row a hit, in any order within an event. Lengths are in cm.
struct Hits {
  Offsets events;        ///< from 0 to the number of rows
  View<const int*> hit;  ///< unique in its event
  View<const float*> x;
  View<const float*> y;
  View<const float*> z;
  View<const int*> module;
  View<const float*> size_v{};  ///< optional: the cluster's length in pixels, or 0 if that is unknown

  // Optional. The finder only copies these for the fit.
  View<const float*> var_u{};
  View<const float*> var_v{};
  View<const float* [6]> cov{};
};

/// One row for each hit of each candidate, by `track` and then by `order`.
struct Links {
  View<int*> events;  ///< offsets into the rows below
  View<int*> track;   ///< counts from 0 in each event
  View<int*> hit;
  View<int*> order;   ///< counts from 0, inside out
  View<int*> shared;  ///< 1 if another candidate has this hit too
};

/// The input's hits that are in a candidate, by rising `hit` in each event. A column that the input lacks is empty.
struct UsedHits {
  View<int*> events;  ///< offsets into the rows below
  View<int*> hit;
  View<float*> x;
  View<float*> y;
  View<float*> z;
  View<int*> module;
  View<float*> var_u;
  View<float*> var_v;
  View<float* [6]> cov;
};

struct Candidates {
  Links links;
  UsedHits hits;
  View<int*> skipped{};  ///< offsets of a table that has one row for each event that was over the limit
  int skipped_events = 0;
  int unusable_hits = 0;  ///< on no layer, or with a position that is not finite or out of range
};

}  // namespace kreco::candidates
