#pragma once

// The fitter's steps, in order, and what they hand each other.

#include "kreco/core/teams/team_kernel.hpp"
#include "kreco/tracks/data.hpp"
#include "kreco/tracks/kernels/frames.hpp"
#include "kreco/tracks/parameters.hpp"

namespace kreco::tracks {

/// In place of a number of tracks, where the input has a fault.
inline constexpr int faulty = -1;

/// The candidates with their hits found. An event has at most as many tracks as links, so its tracks begin at the
/// offset of its links.
struct Joined {
  int* hit_rows;     ///< by link, sorted by track and order
  int* frames;       ///< by hit: its module's place among the frames, unless those are by id
  int* track_ids;    ///< by track
  int* first_links;  ///< by track
  int* track_count;  ///< by event, or `faulty`
};

/// Sorts each event's links, and finds their hits and the hits' modules. `largest_event` bounds hits plus links.
void join(const Exec& exec, TeamKernel& kernel, const Hits& hits, const Candidates& candidates, const Frames& frames,
          int largest_event, const Joined& joined);

/// Fills the offsets of each event's tracks, and returns the number of all, or `faulty`.
int count_tracks(const Exec& exec, const Joined& joined, const View<int*>& offsets);

/// The rows of Tracks, listed by the number of hits to fit. Their order in a list varies, and changes no result.
struct Bins {
  static constexpr int count = most_fitted_hits - fewest_fitted_hits + 1;
  using Sizes = Array<int, count>;

  int* first_links;  ///< by row
  int* rows;         ///< `capacity` for each bin
  int capacity;
  Sizes* sizes;

  [[nodiscard]] KRECO_INLINE int* rows_with(int hits) const {
    return rows + static_cast<std::size_t>(capacity) * (hits - fewest_fitted_hits);
  }
};

/// Writes each track's id and number of hits, and either bins it or marks it as too short. Returns the bins' sizes.
Bins::Sizes bin(const Exec& exec, TeamKernel& kernel, const Candidates& candidates, const Joined& joined,
                int largest_event, int most_hits, const Bins& bins, const Tracks& tracks);

struct FitBatch {
  Hits hits;
  const Frames::Frame* frames;
  const Frames::Sheet* sheets;  ///< null for a uniform medium
  const int* frame_of_hit;
  const int* hit_rows;
  Bins bins;
  Bins::Sizes sizes;
  Tracks tracks;
};

void fit_broken_line(const Exec& exec, const Parameters& parameters, const FitBatch& batch);
void fit_riemann(const Exec& exec, const Parameters& parameters, const FitBatch& batch);

/// Marks duplicates and doubtful triplets among the fitted tracks. `largest_event` bounds hits plus links.
void clean(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Candidates& candidates,
           const FitBatch& batch, int largest_event);

}  // namespace kreco::tracks
