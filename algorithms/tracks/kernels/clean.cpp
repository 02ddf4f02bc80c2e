// Marks the duplicates and the doubtful among the tracks of quality 1. A team takes an event.

#include "kreco/core/teams/balance.hpp"
#include "kreco/tracks/kernels/anchor_density.hpp"
#include "kreco/tracks/kernels/duplicates.hpp"

namespace kreco::tracks {
namespace {

struct Clean {
  using Bounds = Kokkos::LaunchBounds<512>;

  Balance balance;
  Offsets hit_offsets;
  Offsets link_offsets;
  const int* hit_rows;
  const int* first_links;
  Tracks tracks;
  Cleaning cleaning;
  float triplet_score_max;
  float anchor_chi2_max;
  float anchor_error_max;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int number = balance.segment(team);
    const int first_hit = hit_offsets(number);
    const int first_link = link_offsets(number);
    const EventTracks event{team, tracks, hit_rows, first_links, first_hit, hit_offsets(number + 1) - first_hit};
    const auto space =
        memory.carve<CleaningSpace>(first_hit + first_link, event.hits + link_offsets(number + 1) - first_link);
    const int count = rank(event, space, tracks.events(number), tracks.events(number + 1));
    if (count == 0) return;
    const RankedTracks ranked(event, space, count);
    if (cleaning == Cleaning::cms) {
      clean_by_doublets(ranked, space);
      clean_by_hits(ranked, space);
    } else {
      clean_greedily(ranked, space);
      if (anchor_chi2_max > 0.0f) require_anchors(event, space, count);
    }
  }

  /// Of the fit, and of the track's coming from the beam line.
  [[nodiscard]] KRECO_INLINE float prompt_chi2(int row) const {
    const float sum =
        tracks.chi2_ndof(row) * to_float(2 * tracks.n_hits(row) - 5) + square(tracks.d0(row)) / tracks.cov(row, 5);
    return min(sum, infinity);  // NaN ranks last
  }

  /// Among the `good` tracks that `space.ranked` lists. It lasts until `space.second` is used again.
  [[nodiscard]] KRECO_INLINE AnchorDensity find_anchors(const EventTracks& event, const CleaningSpace& space,
                                                        int good) const {
    const Team& team = event.team;
    const int anchors = compact(team, good, space.rows, [&](int n) {
      const int row = space.ranked[n];
      return event.length(row) > 3 && tracks.z0_error(row) < anchor_error_max &&
             prompt_chi2(row) < to_float(2 * (2 * event.length(row) - 4));
    });
    for_each(team, anchors, [&](int n) { space.scores[n] = tracks.z0(space.ranked[space.rows[n]]); });
    sort_by_value(team, space.scores, anchors, space.sort, space.rows, [](int a, int b) { return a < b; });
    barrier(team);
    auto* const z = reinterpret_cast<float*>(space.second);
    for_each(team, anchors, [&](int n) { z[n] = space.scores[space.rows[n]]; });
    return {z, anchors};
  }

  /// Gives each of the `good` tracks its score, and marks those whose score is too high.
  KRECO_INLINE void judge(const EventTracks& event, const CleaningSpace& space, int good, float* scores) const {
    if (cleaning == Cleaning::cms) {
      for_each(event.team, good, [&](int n) { scores[n] = abs(tracks.d0(space.ranked[n])); });
      return;
    }
    const bool by_likelihood = cleaning == Cleaning::likelihood;
    const AnchorDensity density = by_likelihood ? find_anchors(event, space, good) : AnchorDensity{nullptr, 0};
    for_each(event.team, good, [&](int n) {
      // Few fakes find a further hit.
      constexpr int allowance_per_hit = 20;
      const int row = space.ranked[n];
      const int further_hits = event.length(row) - 3;
      scores[n] = prompt_chi2(row) + density.penalty(tracks.z0(row), tracks.z0_error(row));
      const int is_limited = static_cast<int>(by_likelihood) | static_cast<int>(further_hits == 0);
      const bool is_high = scores[n] > triplet_score_max + to_float(allowance_per_hit * further_hits);
      event.mark_if((is_limited & static_cast<int>(is_high)) != 0, row, doubtful);
    });
  }

  /// Lists the good tracks that are not doubtful by rank, and returns their number.
  [[nodiscard]] KRECO_INLINE int rank(const EventTracks& event, const CleaningSpace& space, int begin, int end) const {
    const Team& team = event.team;
    for_each(team, end - begin, [&](int n) { tracks.cleaned(begin + n) = untouched; });
    const int good = compact(team, end - begin, space.ranked, [&](int n) { return event.is_kept(begin + n); });
    for_each(team, good, [&](int n) { space.ranked[n] += begin; });
    auto* const all_scores = reinterpret_cast<float*>(space.first);
    judge(event, space, good, all_scores);
    int* const rows = space.rows;
    const int count = compact(team, good, rows, [&](int n) { return event.is_kept(space.ranked[n]); });
    const float least_score = cleaning == Cleaning::likelihood ? AnchorDensity::least_penalty : 0.0f;
    const float typical_score = cleaning == Cleaning::cms ? 0.03f : 10.0f;
    for_each(team, count, [&](int n) {
      space.scores[n] = all_scores[rows[n]];
      rows[n] = space.ranked[rows[n]];
      // It never contradicts the rank, and spreads the tracks evenly for the sort.
      space.rough_ranks[n] =
          -2.0f * to_float(min(event.length(rows[n]), 32)) -
          where(event.length(rows[n]) < 32, typical_score / (typical_score + max(space.scores[n] - least_score, 0.0f)));
    });
    sort_by_value(team, space.rough_ranks, count, space.sort, space.ranked, [&](int a, int b) {
      if (event.length(rows[a]) != event.length(rows[b])) return event.length(rows[a]) > event.length(rows[b]);
      return space.scores[a] == space.scores[b] ? a < b : space.scores[a] < space.scores[b];
    });
    barrier(team);
    for_each(team, count, [&](int n) { space.ranked[n] = rows[space.ranked[n]]; });
    return count;
  }

  /// A triplet must start where a longer, well measured track does.
  KRECO_INLINE void require_anchors(const EventTracks& event, const CleaningSpace& space, int count) const {
    const Team& team = event.team;
    const int anchors = compact(team, count, space.rows, [&](int rank) {
      const int row = space.ranked[rank];
      return event.is_kept(row) && event.length(row) > 3 && tracks.z0_error(row) < anchor_error_max;
    });
    float* const z = space.scores;
    float* const variance = space.rough_ranks;
    for_each(team, divide_up(anchors, lane_count) * lane_count, [&](int n) {
      const int row = space.ranked[space.rows[min(n, anchors - 1)]];
      z[n] = tracks.z0(row);
      variance[n] = square(tracks.z0_error(row));
    });
    for_each(team, count, [&](int rank) {
      const int row = space.ranked[rank];
      if (event.length(row) > 3 || !event.is_kept(row)) return;
      const Floats own_z = tracks.z0(row);
      const Floats own_variance = square(tracks.z0_error(row));
      for (int first = 0; first < anchors; first += lane_count) {
        if (any(square(own_z - load(z + first)) < anchor_chi2_max * (own_variance + load(variance + first)))) return;
      }
      event.mark(row, doubtful);
    });
  }
};

}  // namespace

void clean(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Candidates& candidates,
           const FitBatch& batch, int largest_event) {
  kernel.launch_on_segments<CleaningSpace>(exec, candidates.events.extent_int(0) - 1, largest_event,
                                           batch.hits.hit.extent_int(0) + candidates.hit.extent_int(0),
                                           Clean{{exec, kernel, candidates.events},
                                                 batch.hits.events,
                                                 candidates.events,
                                                 batch.hit_rows,
                                                 batch.bins.first_links,
                                                 batch.tracks,
                                                 parameters.cleaning,
                                                 parameters.cleaning_triplet_score_max,
                                                 parameters.cleaning_anchor_chi2_max,
                                                 parameters.cleaning_anchor_error_max});
}

}  // namespace kreco::tracks
