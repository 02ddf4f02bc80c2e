#pragma once

// One team takes an event from its rows to fitted clusters, while its tracks are still in scratch or in cache.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/vertices/kernels/steps.hpp"
#include "kreco/vertices/kernels/track_line.hpp"

namespace kreco::vertices {

template <class Grouper>
struct EventSpace {
  Grouper grouper;
  SortSpace sort;
  int* selected;  ///< rows, from the event's first
  float* selected_z;
  int* order;
  int* rows;  ///< by place on the line
  int* offsets;

  KRECO_INLINE EventSpace(Arena& arena, int size)
      : grouper(arena, size),
        sort(arena, size),
        selected(arena.take<int>(size, lane_count)),
        selected_z(arena.take<float>(size, lane_count)),
        order(arena.take<int>(size, lane_count)),
        rows(arena.take<int>(size)),
        offsets(arena.take<int>(size + 2)) {}
};

struct Selection {
  const float* z0;
  const float* z0_error;
  const float* pt;
  const int* n_hits;  ///< null if absent, as is the next
  const int* quality;
  float pt_min;
  int min_hits;
  int min_quality;

  /// read(column) gives a pack of tracks. NaN fails every comparison.
  template <class Read>
  [[nodiscard]] KRECO_INLINE Mask passes(const Read& read) const {
    Mask passing = read(pt) >= pt_min && read(pt) < infinity && abs(read(z0)) <= largest_z &&
                   read(z0_error) >= least_z_error && read(z0_error) <= largest_z_error;
    if (n_hits != nullptr) passing = passing && read(n_hits) > min_hits - 1;
    if (quality != nullptr) passing = passing && read(quality) > min_quality - 1;
    return passing;
  }
};

/// method.label(team, batch, space, labels) groups the tracks, and method.finish(...) gives each group's Cluster.
template <class Method>
struct ClusterEvent {
  using Space = EventSpace<typename Method::Grouper>;
  using Bounds = typename Method::Bounds;

  Batch batch;
  Method method;

  KRECO_INLINE void operator()(const Team& team, const SegmentMemory& memory) const {
    const int event = team.league_rank();
    const int begin = batch.tracks.events(event);
    const int size = batch.tracks.events(event + 1) - begin;
    auto space = memory.carve<Space>(begin, size);

    line_up(team, space, begin, select_tracks(team, space, begin, size));
    int* const labels = space.selected;
    const int clusters = method.label(team, batch, space, labels);
    group_by_label(team, labels, space.grouper.tracks.size, clusters, space.sort, space.offsets, space.order);
    const int members = space.offsets[clusters];
    for_each(team, 1, [&](int) {
      // Each cluster may split in two. The order of the events in Batch::clusters changes no result.
      const int slots = clusters + min(clusters, max(members - clusters, 0));
      batch.cluster_lists[event] = {Kokkos::atomic_fetch_add(&batch.tally->cluster_slots, slots), clusters, 0};
    });
    write_members(team, space, begin, members);
    finish_clusters(team, space, event, clusters);
    const int reported =
        sum_over(team, clusters, [&](int number) { return batch.reports(batch.clusters_of(event)[number]); });
    if (team.team_rank() == 0) batch.cluster_lists[event].reported = reported;
  }

  /// A thread takes each small cluster. A large one, such as a heavy-ion collision, has the whole team.
  KRECO_INLINE void finish_clusters(const Team& team, const Space& space, int event, int clusters) const {
    const auto size_of = [&](int number) { return space.offsets[number + 1] - space.offsets[number]; };
    const auto is_large = [&](int number) { return !is_solo(team) && size_of(number) > 2 * sum_block; };
    const auto finish = [&](const auto& worker, int number) {
      const int begin = batch.tracks.events(event) + space.offsets[number];
      const Cluster cluster = method.finish(worker, batch, space.grouper, event, number, begin, size_of(number));
      if (worker.leads()) batch.clusters_of(event)[number] = cluster;
    };
    const bool has_large = for_each_any(team, clusters, [&](int number) {
      if (!is_large(number)) finish(OneThread{}, number);
      return is_large(number);
    });
    if (!has_large) return;
    // The selected tracks have been sorted, so their arrays are free.
    int* const large = space.selected;
    const WholeTeam everyone{team, reinterpret_cast<SumPair<float>*>(space.selected_z)};
    for (int k = 0, count = compact(team, clusters, large, is_large); k < count; ++k) finish(everyone, large[k]);
    barrier(team);
  }

  /// Fills `selected` and `selected_z`, and returns their length.
  KRECO_INLINE int select_tracks(const Team& team, const Space& space, int begin, int size) const {
    const Tracks& tracks = batch.tracks;
    const Selection selection{tracks.z0.data(),
                              tracks.z0_error.data(),
                              tracks.pt.data(),
                              tracks.n_hits.extent(0) > 0 ? tracks.n_hits.data() : nullptr,
                              tracks.quality.extent(0) > 0 ? tracks.quality.data() : nullptr,
                              batch.parameters.pt_min,
                              batch.parameters.min_hits,
                              batch.parameters.min_quality};
    // The caller's columns have no margin, which matters only at the end of the batch.
    const int rows = batch.rows();
    if (begin + size + lane_count <= rows) {
      const auto passes = [=](int first) {
        return selection.passes([=](const auto* column) { return load(column + begin + first); });
      };
      return compact_columns(team, size, space.selected, passes,
                             KeptColumn<float>{selection.z0 + begin, space.selected_z});
    }
    const int count = compact_packs(team, size, space.selected, [=](int first) {
      return selection.passes([=](const auto* column) { return load_within(column, begin + first, rows); });
    });
    for_each(team, count, [&](int k) { space.selected_z[k] = selection.z0[begin + space.selected[k]]; });
    return count;
  }

  /// Puts the selected tracks in order of z, and of their number where z is the same.
  KRECO_INLINE void line_up(const Team& team, Space& space, int begin, int count) const {
    const float* const z0_error = batch.tracks.z0_error.data() + begin;
    sort_by_value(team, space.selected_z, count, space.sort, space.order,
                  [&](int a, int b) { return batch.breaks_tie(begin + space.selected[a], begin + space.selected[b]); });
    TrackLine& line = space.grouper.tracks;
    line.resize(team, count);
    for_each(team, count, [&](int place) {
      const int k = space.order[place];
      const int row = space.selected[k];
      space.rows[place] = begin + row;
      line.z[place] = space.selected_z[k];
      line.variance[place] = square(z0_error[row]);
    });
  }

  KRECO_INLINE void write_members(const Team& team, const Space& space, int begin, int count) const {
    const Members members = batch.members;
    const float* const pt = batch.tracks.pt.data();
    const float pt_max = batch.parameters.pt_max;
    for_each(team, count, [&](int k) {
      const int place = space.order[k];
      const int row = space.rows[place];
      members.z[begin + k] = space.grouper.tracks.z[place];
      members.weight[begin + k] = 1.0f / space.grouper.tracks.variance[place];
      members.pt2[begin + k] = square(min(pt[row], pt_max));
      members.row[begin + k] = row;
    });
  }
};

template <class Method>
void cluster_events(const Exec& exec, TeamKernel& kernel, const Batch& batch, int largest_event, const Method& method) {
  kernel.launch_on_segments<typename ClusterEvent<Method>::Space>(exec, batch.events(), largest_event, batch.rows(),
                                                                  ClusterEvent<Method>{batch, method});
}

}  // namespace kreco::vertices
