#pragma once

// The steps from clusters to dE/dx, in order. Each has a source file of its name.

#include "kreco/core/teams/team_kernel.hpp"
#include "kreco/dedx/data.hpp"
#include "kreco/dedx/kernels/calibration.hpp"

namespace kreco::dedx {

/// One value for q_tot, and one for q_max.
template <class T>
using ByCharge = Array<T, 2>;

/// A corrected charge is finite and above 0. These mark the other rows.
inline constexpr float rejected_mark = infinity;
inline constexpr float sub_threshold_mark = 0.0f;

/// Of an int, or of Ints.
template <class Rows>
KRECO_INLINE Rows stack_of(Rows row) {
  const Rows past_iroc = increment(Rows(0), row > first_row_of_oroc1 - 1);
  return increment(increment(past_iroc, row > first_row_of_oroc2 - 1), row > first_row_of_oroc3 - 1);
}

/// Fills `charges`, which have room for whole packs. Throws a RowError for an integer out of range.
void correct(const Exec& exec, const Parameters& parameters, const Calibration& calibration, const Clusters& clusters,
             const ByCharge<float*>& charges);

/// Stack s of a track is the rows order[first[s]] up to order[first[s + 1]].
struct TrackRows {
  std::uint32_t id;
  Array<int, stack_count + 1> first;
};

struct Groups {
  View<int*> events;  ///< offsets into the tracks
  View<const TrackRows*> tracks;
  View<const int*> order;
  int longest;  ///< the largest pack_length
};

/// A thread of `average` takes a track in each lane, and lays their stacks side by side. This is the longest in the
/// pack at `first_track`.
template <class Tracks>
KRECO_INLINE int stack_length(int stack, int first_track, const Tracks& tracks) {
  int length = 0;
  for (int track = first_track; track < min(first_track + lane_count, tracks.extent_int(0)); ++track) {
    length = max(length, tracks(track).first[stack + 1] - tracks(track).first[stack]);
  }
  return length;
}

template <class Tracks>
KRECO_INLINE int pack_length(int first_track, const Tracks& tracks) {
  int length = 0;
  for (int stack = 0; stack < stack_count; ++stack) length += stack_length(stack, first_track, tracks);
  return length;
}

/// Finds the tracks, and their rows.
class Grouper {
 public:
  explicit Grouper(const LaunchSettings& launch) : kernel_("dedx", "group", launch, 1024) {}

  Groups operator()(const Exec& exec, const Clusters& clusters, int largest_event);

  [[nodiscard]] const KernelReport& report() const { return kernel_.report(); }

 private:
  TeamKernel kernel_;
  Buffer<int> order_{"kreco::dedx::order"};
  Buffer<int> run_of_row_{"kreco::dedx::run_of_row"};
  Buffer<int> last_rows_{"kreco::dedx::last_rows"};
  Buffer<int> shifts_{"kreco::dedx::shifts"};
  Buffer<int> events_{"kreco::dedx::events"};
  Buffer<TrackRows> found_{"kreco::dedx::found_tracks"};
  Buffer<TrackRows> tracks_{"kreco::dedx::tracks"};
};

/// Fills all of `result` but its events.
void average(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Groups& groups,
             const ByCharge<float*>& charges, const EnergyLoss& result);

}  // namespace kreco::dedx
