// Finds the triplets by their middle hit. Its inner partners are compared with its outer ones by their slopes in r
// and z, and the few that agree go on to the exact cuts. No doublet is stored.
//
// Each thread takes middle hits of its own, with its lists in the team's scratch, so there is no barrier. Neighbouring
// threads of a GPU take neighbouring hits, and so read nearly the same partners.

#include <algorithm>

#include "kreco/candidates/kernels/slopes.hpp"
#include "kreco/candidates/kernels/waiting.hpp"
#include "kreco/core/teams/segments.hpp"

namespace kreco::candidates {
namespace {

constexpr int middles_per_thread = takes_device_routes ? 1 : 128;
constexpr int inner_capacity = takes_device_routes ? std::max(12, lane_count) : 640;
constexpr int outer_capacity = takes_device_routes ? 24 : 384;
/// From so many pairs of partners on, a host gains by sorting the inner ones.
constexpr int many_pairs = 2048;

struct ThreadLists {
  PartnerLists<inner_capacity> inner;
  Lists<float, inner_capacity> inner_slopes;
  Lists<int, inner_capacity> matches;                        ///< by inner partner: a bit for each of some outer ones
  Array<int, lane_count * inner_capacity + margin> matched;  ///< lists those that have any
  PartnerLists<outer_capacity> outer;
  Lists<float, outer_capacity> outer_slopes;
  Lists<float, outer_capacity> outer_reaches;
  WaitingTriplets::Columns waiting;
};
static_assert(!takes_device_routes || lane_count > 1 || sizeof(ThreadLists) % 8 == 4,
              "an odd number of words spreads over the banks");

struct TripletSpace {
  ThreadLists* lists;

  KRECO_INLINE TripletSpace(Arena& arena, int threads) : lists(arena.take<ThreadLists>(threads)) {}
};

/// One thread's work on middle hits of one layer. It takes a pack of them through each step before the next, since the
/// lists of one are too short to keep a host's core busy.
class TripletSearch {
 public:
  KRECO_INLINE TripletSearch(const Batch& batch, const Event& event, int layer, int limit, ThreadLists& lists)
      : detector_(batch.detector),
        event_(event),
        links_(batch.detector.links[layer]),
        keys_(batch.detector, event),
        lists_(lists),
        waiting_(batch, event, links_, limit, lists.waiting) {}

  /// Takes the sites from `begin` up to `end` as middle hits.
  KRECO_INLINE void run(int begin, int end) {
    for (int first = begin; first < end; first += lane_count) search_around(first, min(end - first, int{lane_count}));
    waiting_.test();
  }

 private:
  // A match is two numbers in one.
  static constexpr int low_bits = 16;
  static constexpr int low_mask = (1 << low_bits) - 1;

  KRECO_INLINE void search_around(int first, int count) {
    const Middles middles(event_.sites, first, count);
    PartnerSearch<Side::outer> outwards(detector_.neighbours, links_, first_lanes(count));
    while (const unsigned with_outer = outwards.next(event_, keys_, middles, lists_.outer)) {
      PartnerSearch<Side::inner> inwards(detector_.neighbours, links_, with_outer);
      while (const unsigned with_both = inwards.next(event_, keys_, middles, lists_.inner)) {
        if (waiting_.is_over_limit()) return;
        measure_slopes(first, with_both);
        match_slopes(first, with_both);
      }
    }
  }

  KRECO_STEP void measure_slopes(int first_middle, unsigned lanes) const {
    const Sites sites = event_.sites;
    ThreadLists& lists = lists_;
    const auto middle = [&](int lane) { return InPlane{sites.r[first_middle + lane], sites.z[first_middle + lane]}; };
    PerLane<Steps> steps;
    for_each_bit(lanes, [&](int lane) {
      steps[lane] = measure_inner_slopes(sites, middle(lane), lists.inner.sites[lane].data(), lists.inner.counts[lane],
                                         lists.inner_slopes[lane].data());
    });
    for_each_bit(lanes, [&](int lane) {
      const InPlane from = middle(lane);
      for (int first = 0, count = lists.outer.counts[lane]; first < count; first += lane_count) {
        const InPlane partner = gather_in_plane(sites, &lists.outer.sites[lane][first]);
        store(&lists.outer_reaches[lane][first], partner.r - from.r);
        store(&lists.outer_slopes[lane][first], (partner.z - from.z) / (partner.r - from.r));
      }
    });
    for_each_bit(lanes, [&, tolerance = links_.rz_tolerance](int lane) {
      for (int first = 0, count = lists.outer.counts[lane]; first < count; first += lane_count) {
        float* const reach = &lists.outer_reaches[lane][first];  // it holds dr so far
        store(reach, reach_of(load(&lists.outer_slopes[lane][first]), load(reach), steps[lane], tolerance));
      }
    });
  }

  KRECO_INLINE void match_slopes(int first_middle, unsigned lanes) {
    const Ints outers = load(lists_.outer.counts.data());
    if constexpr (!takes_device_routes) {
      const unsigned crowded = lanes & lane_bits(load(lists_.inner.counts.data()) * outers > many_pairs);
      for_each_bit(crowded, [&](int lane) { match_in_bins(first_middle + lane, lane); });
      lanes ^= crowded;
    }
    for (int first_outer = 0; (lanes &= lane_bits(outers > first_outer)) != 0; first_outer += windows_per_word)
      queue_matches(first_middle, first_outer, match_word(lanes, first_outer));
  }

  [[nodiscard]] KRECO_INLINE SlopeWindows windows(int lane, int first, int most) const {
    return {&lists_.outer_slopes[lane][first], &lists_.outer_reaches[lane][first],
            min(lists_.outer.counts[lane] - first, most)};
  }

  /// Compares all inner partners with as many outer ones as a word has bits for. Returns how many have a match, and
  /// lists each as its lane above its entry.
  [[nodiscard]] KRECO_STEP int match_word(unsigned lanes, int first_outer) const {
    ThreadLists& lists = lists_;
    for_each_bit(lanes, [&](int lane) {
      const SlopeWindows word = windows(lane, first_outer, windows_per_word);
      for (int first = 0, inners = lists.inner.counts[lane]; first < inners; first += lane_count)
        store(&lists.matches[lane][first], within_reach(load(&lists.inner_slopes[lane][first]), word));
    });
    int count = 0;
    for_each_bit(lanes, [&](int lane) {
      for (int first = 0, inners = lists.inner.counts[lane]; first < inners; first += lane_count) {
        const unsigned matched = lanes_within(load(&lists.matches[lane][first]) > 0, inners - first);
        store(lists.matched.data() + count, set_lanes(matched) + ((lane << low_bits) + first));
        count += count_bits(matched);
      }
    });
    return count;
  }

  /// Each round takes one match of every inner partner that has any left, since a loop over one's own would be too
  /// short to predict.
  KRECO_STEP void queue_matches(int first_middle, int first_outer, int matched) {
    ThreadLists& lists = lists_;
    while (matched > 0) {
      int left = 0;
      waiting_.add(matched, [&](int n) {
        const int match = lists.matched[n];
        const int lane = match >> low_bits;
        const int inner = match & low_mask;
        const int bits = lists.matches[lane][inner];
        const int others = lists.matches[lane][inner] = bits & (bits - 1);
        lists.matched[left] = match;
        left += static_cast<int>(others != 0);
        return Array<int, 3>{lists.inner.sites[lane][inner], first_middle + lane,
                             lists.outer.sites[lane][first_outer + lowest_bit(bits)]};
      });
      matched = left;
    }
  }

  /// Here a match is its outer partner's entry, above the place of its inner one.
  KRECO_STEP void match_in_bins(int middle, int lane) {
    const SlopeBins<inner_capacity> bins(lists_.inner_slopes[lane].data(), lists_.inner.counts[lane],
                                         {event_.sites.r[middle], event_.sites.z[middle]}, detector_.z0_max);
    const int* const inner = lists_.inner.sites[lane].data();
    const int* const outer = lists_.outer.sites[lane].data();
    int* const matches = lists_.matches[lane].data();
    int count = 0;
    const auto queue_all = [&](int total) {
      waiting_.add(total, [&](int n) {
        return Array<int, 3>{inner[bins.entry_at(matches[n] & low_mask)], middle, outer[matches[n] >> low_bits]};
      });
    };
    bins.look_up(windows(lane, 0, outer_capacity), [&](int entry, int place, unsigned bits) {
      store(matches + count, set_lanes(bits) + ((entry << low_bits) + place));
      count += count_bits(bits);
      if (count < inner_capacity) return;
      queue_all(count);
      count = 0;
    });
    queue_all(count);
  }

  const DetectorLayout& detector_;
  const Event& event_;
  LayerLinks links_;
  KeyMaker keys_;
  ThreadLists& lists_;
  WaitingTriplets waiting_;
};

struct FindTriplets {
  using Bounds = ManyRegisters;

  Batch batch;
  int rows;
  int limit;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    ThreadLists& lists = memory.carve<TripletSpace>(0, team.team_size()).lists[team.team_rank()];
    int row = (team.league_rank() * team.team_size() + team.team_rank()) * middles_per_thread;
    const int end = min(row + middles_per_thread, rows);
    while (row < end) {
      const int event = segment_of(batch.offsets, row);
      const int first = batch.offsets(event);
      const int stop = min(end, batch.offsets(event + 1));
      search_sites(batch.event(event), row - first, stop - first, lists);
      row = stop;
    }
  }

  KRECO_INLINE void search_sites(const Event& event, int begin, int end, ThreadLists& lists) const {
    const auto layer_end = [&](int layer) { return event.bins.of_layer(layer + 1)[0]; };
    const int layers = batch.detector.layers;
    int layer = partition_point(layers, [&](int number) { return layer_end(number) <= begin; });
    for (; layer < layers && begin < end; begin = layer_end(layer++)) {
      if (batch.detector.links[layer].has_both_sides())
        TripletSearch(batch, event, layer, limit, lists).run(begin, min(end, layer_end(layer)));
    }
  }
};

}  // namespace

void find_triplets(const Exec& exec, TeamKernel& kernel, const Batch& batch, int rows, int limit) {
  const int teams = divide_up(rows, middles_per_thread * kernel.report().team_size);
  kernel.launch<TripletSpace>(exec, teams, FindTriplets{batch, rows, limit});
}

}  // namespace kreco::candidates
