// Gives the tracks their rows, and lists them by the number of hits to fit, so that a pack's or warp's tracks have
// equally many.

#include "kreco/core/teams/team.hpp"
#include "kreco/tracks/kernels/steps.hpp"

namespace kreco::tracks {
namespace {

struct BinSpace {
  int* fitted_hits;
  int* members;

  KRECO_INLINE BinSpace(Arena& arena, int tracks)
      : fitted_hits(arena.take<int>(tracks, lane_count)), members(arena.take<int>(tracks, lane_count)) {}
};

struct Bin {
  Offsets links;
  Joined joined;
  int most_hits;
  Bins bins;
  Tracks tracks;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int event = team.league_rank();
    const int first_row = tracks.events(event);
    const int count = tracks.events(event + 1) - first_row;
    if (count == 0) return;
    const auto space = memory.carve<BinSpace>(first_row, count);
    describe(team, event, first_row, count, space.fitted_hits);

    const int* const members = space.members;
    const auto list = [&](const auto& belongs) {
      return compact_packs(team, count, space.members,
                           [&](int first) { return belongs(load(space.fitted_hits + first)); });
    };
    int listed = list([](Ints hits) { return hits < fewest_fitted_hits; });
    for_each(team, listed, [&](int member) { mark_too_short(first_row + members[member]); });
    for (int hits = fewest_fitted_hits; listed < count; ++hits) {
      const int size = list([=](Ints own) { return own == hits; });
      if (size == 0) continue;
      int* const rows = bins.rows_with(hits) + reserve(team, hits, size);
      for_each(team, size, [=](int member) { rows[member] = first_row + members[member]; });
      listed += size;
    }
  }

  KRECO_INLINE void describe(const Team& team, int event, int first_row, int count, int* fitted_hits) const {
    const int* const ids = joined.track_ids + links(event);
    const int* const first_links = joined.first_links + links(event);
    int* const sizes = tracks.n_hits.data() + first_row;
    // A host vectorises a loop that fills one array.
    const auto fill = [&](int* column, int rows, const auto& value_of) {
      for_each(team, rows, [=](int track) { column[track] = value_of(track); });
    };
    fill(tracks.track.data() + first_row, count, [=](int track) { return ids[track]; });
    fill(bins.first_links + first_row, count, [=](int track) { return first_links[track]; });
    fill(sizes, count - 1, [=](int track) { return first_links[track + 1] - first_links[track]; });
    fill(sizes + count - 1, 1, [&](int) { return links(event + 1) - first_links[count - 1]; });
    fill(fitted_hits, count, [=, most = most_hits](int track) { return min(sizes[track], most); });
  }

  /// Where in its bin the team's tracks begin.
  [[nodiscard]] KRECO_INLINE int reserve(const Team& team, int hits, int size) const {
    int* const total = &(*bins.sizes)[hits - fewest_fitted_hits];
    int start = 0;
    Kokkos::single(Kokkos::PerTeam(team), [&](int& first) { first = Kokkos::atomic_fetch_add(total, size); }, start);
    return start;
  }

  KRECO_INLINE void mark_too_short(int row) const {
    tracks.status(row) = too_few_hits;
    tracks.quality(row) = 0;
    tracks.phi(row) = tracks.d0(row) = tracks.q_over_pt(row) = tracks.cot_theta(row) = tracks.z0(row) = 0.0f;
    tracks.z0_error(row) = tracks.pt(row) = tracks.eta(row) = tracks.chi2_ndof(row) = 0.0f;
    for (int entry = 0; entry < tracks.cov.extent_int(1); ++entry) tracks.cov(row, entry) = 0.0f;
  }
};

}  // namespace

int count_tracks(const Exec& exec, const Joined& joined, const View<int*>& offsets) {
  // A faulty event adds more than all tracks together.
  constexpr std::int64_t fault = std::int64_t{1} << 31;
  const int events = offsets.extent_int(0) - 1;
  const int* const counts = joined.track_count;
  std::int64_t total = 0;
  Kokkos::parallel_scan(
      "kreco::tracks::count", Range(exec, 0, events + 1),
      KOKKOS_LAMBDA(int event, std::int64_t& sum, bool final) {
        if (final) offsets(event) = static_cast<int>(sum);
        if (event < events) sum += counts[event] < 0 ? fault : counts[event];
      },
      total);
  return total < fault ? static_cast<int>(total) : faulty;
}

Bins::Sizes bin(const Exec& exec, TeamKernel& kernel, const Candidates& candidates, const Joined& joined,
                int largest_event, int most_hits, const Bins& bins, const Tracks& tracks) {
  Kokkos::deep_copy(exec, View<int*>(reinterpret_cast<int*>(bins.sizes), Bins::count), 0);
  kernel.launch_on_segments<BinSpace>(exec, tracks.events.extent_int(0) - 1, largest_event, bins.capacity,
                                      Bin{candidates.events, joined, most_hits, bins, tracks});
  return read_back(exec, bins.sizes);
}

}  // namespace kreco::tracks
