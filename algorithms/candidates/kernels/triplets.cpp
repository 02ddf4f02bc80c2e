// Finds the triplets by their middle hit. Its inner partners are compared with its outer ones by their slopes in r
// and z, and the few that agree wait until they fill packs for the exact cuts. No doublet is stored.
//
// Each thread takes middle hits of its own, with its lists in the team's scratch, so there is no barrier. Neighbouring
// threads of a GPU take neighbouring hits, and so read nearly the same partners.

#include "kreco/candidates/kernels/partners.hpp"
#include "kreco/candidates/kernels/slopes.hpp"
#include "kreco/core/teams/relaxed.hpp"
#include "kreco/core/teams/segments.hpp"

namespace kreco::candidates {
namespace {

constexpr int middles_per_thread = takes_device_routes ? 1 : 512;
constexpr int word_capacity = takes_device_routes ? 4 : 64;
constexpr int inner_capacity = takes_device_routes ? 4 : 512;
constexpr int outer_capacity = takes_device_routes ? 24 : 512;
constexpr int waiting_capacity = takes_device_routes ? 1 : 256;
/// From so many pairs of partners on, a host gains by sorting the outer ones.
constexpr int many_pairs = 2048;
constexpr int margin = lane_count > 1 ? lane_count : 0;

/// Three sites that are nearly straight, and the pairs of their two doublets.
struct Straight {
  int inner;
  int middle;
  int outer;
  int inner_pair;
  int outer_pair;
};

struct ThreadLists {
  Array<PartnerWord, word_capacity> inner_words;
  Array<PartnerWord, word_capacity> outer_words;
  PartnerList<inner_capacity, word_capacity> inner;
  PartnerList<outer_capacity, word_capacity> outer;
  Array<float, outer_capacity + margin> outer_slopes;
  Array<int, inner_capacity + margin> matches;  ///< by inner partner: a bit for each of some outer ones
  Array<int, inner_capacity + margin> matched;  ///< lists those that have any
  Array<float, inner_capacity + margin> inner_slopes;
  Array<float, inner_capacity + margin> inner_reaches;
  Array<Straight, waiting_capacity> waiting;
  Array<int, waiting_capacity + margin + 1> passed;
};
static_assert(!takes_device_routes || sizeof(ThreadLists) % 8 == 4, "an odd number of words spreads over the banks");

struct TripletSpace {
  ThreadLists* lists;

  KRECO_INLINE TripletSpace(Arena& arena, int threads) : lists(arena.take<ThreadLists>(threads)) {}
};

/// One thread's work on one event.
class TripletSearch {
 public:
  KRECO_INLINE TripletSearch(const Batch& batch, int event, int limit, ThreadLists& lists)
      : detector_(batch.detector),
        event_(batch.event(event)),
        rough_cuts_(batch.detector, *event_.state),
        triplets_(batch.triplets + event_.state->first_triplet),
        limit_(limit),
        lists_(lists) {}

  /// Takes the sites from `begin` up to `end` as middle hits.
  KRECO_INLINE void run(int begin, int end) {
    const auto layer_end = [&](int layer) { return event_.bins.of_layer(layer + 1)[0]; };
    int layer = partition_point(detector_.layers, [&](int number) { return layer_end(number) <= begin; });
    for (; layer < detector_.layers && begin < end; begin = layer_end(layer++)) {
      const LayerLinks links = detector_.links[layer];
      if (links.first_inner == links.first_outer || links.first_outer == links.end) continue;
      const int stop = min(end, layer_end(layer));
      for (int first = begin; first < stop; first += lane_count)
        search_around(links, first, min(stop - first, int{lane_count}));
    }
    if (waiting_ > 0) test_waiting(waiting_);
  }

 private:
  [[nodiscard]] KRECO_INLINE bool is_over_limit() const { return load_relaxed(&event_.state->triplets) > limit_; }

  /// For a pack of middle hits.
  KRECO_INLINE void search_around(const LayerLinks& links, int first, int count) {
    const Middles middles(event_.sites, first, count);
    PartnerSearch<Side::outer> outwards(detector_.neighbours, links);
    while (const int outer_words =
               outwards.next(event_, rough_cuts_, middles, lists_.outer_words.data(), word_capacity)) {
      PartnerSearch<Side::inner> inwards(detector_.neighbours, links);
      while (const int inner_words =
                 inwards.next(event_, rough_cuts_, middles, lists_.inner_words.data(), word_capacity)) {
        unsigned lanes = first_lanes(count) & lanes_with_partners(lists_.inner_words.data(), inner_words) &
                         lanes_with_partners(lists_.outer_words.data(), outer_words);
        for (; lanes != 0; lanes &= lanes - 1) {
          if (is_over_limit()) return;
          const int lane = lowest_bit(lanes);
          match_partners(first + lane, links.rz_tolerance, {lists_.inner_words.data(), inner_words, lane},
                         {lists_.outer_words.data(), outer_words, lane});
        }
      }
    }
  }

  KRECO_INLINE void match_partners(int site, float tolerance, const WordReader& all_inner, WordReader outer_words) {
    const InPlane middle{event_.sites.r[site], event_.sites.z[site]};
    while (const int outers = outer_words.next(lists_.outer)) {
      const Steps steps =
          measure_outer_slopes(event_.sites, middle, lists_.outer.sites.data(), outers, lists_.outer_slopes.data());
      WordReader inner_words = all_inner;
      while (const int inners = inner_words.next(lists_.inner)) {
        for (int first = 0; first < inners; first += lane_count) {
          const InPlane inner = gather_in_plane(event_.sites, lists_.inner.sites.data() + first);
          const SlopeWindows windows = slope_windows(inner, middle, steps, tolerance);
          store(lists_.inner_slopes.data() + first, windows.slope);
          store(lists_.inner_reaches.data() + first, windows.reach);
        }
        if constexpr (!takes_device_routes) {
          if (inners * outers >= many_pairs) {
            match_in_bins(site, inners, outers);
            continue;
          }
        }
        for (int first = 0; first < outers; first += slopes_per_word) {
          const int matched = match_slopes(inners, first, min(outers - first, int{slopes_per_word}));
          queue_matches(site, matched, first);
        }
      }
    }
  }

  /// Compares all inner partners with as many outer ones as a word has bits for. Returns how many have a match.
  [[nodiscard]] KRECO_INLINE int match_slopes(int inners, int first_outer, int outers) {
    int count = 0;
    for (int first = 0; first < inners; first += lane_count) {
      const SlopeWindows windows{load(lists_.inner_slopes.data() + first), load(lists_.inner_reaches.data() + first)};
      const Ints bits = within_reach(windows, lists_.outer_slopes.data() + first_outer, outers);
      const unsigned lanes = lane_bits(bits > 0) & first_lanes(inners - first);
      store(lists_.matches.data() + first, bits);
      store(lists_.matched.data() + count, set_lanes(lanes) + first);
      count += count_bits(lanes);
    }
    return count;
  }

  /// Each round takes one match of every inner partner that has any left, since a loop over one's own would be too
  /// short to predict.
  KRECO_INLINE void queue_matches(int middle, int matched, int first_outer) {
    int waiting = waiting_;
    while (matched > 0) {
      int left = 0;
      for (int n = 0; n < matched; ++n) {
        const int inner = lists_.matched[n];
        const int bits = lists_.matches[inner];
        const int others = bits & (bits - 1);
        lists_.matches[inner] = others;
        lists_.matched[left] = inner;
        left += static_cast<int>(others != 0);
        queue(waiting, inner, middle, first_outer + lowest_bit(bits));
      }
      matched = left;
    }
    waiting_ = waiting;
  }

  KRECO_STEP void match_in_bins(int middle, int inners, int outers) {
    const SlopeBins<outer_capacity> bins(lists_.outer_slopes.data(), outers,
                                         {event_.sites.r[middle], event_.sites.z[middle]}, detector_.z0_max);
    // A match is its inner partner's entry, above the place of its outer one.
    constexpr int place_bits = 16;
    int* const matches = lists_.matches.data();
    int count = 0;
    const auto queue_all = [&](int total) {
      int waiting = waiting_;
      for (int n = 0; n < total; ++n)
        queue(waiting, matches[n] >> place_bits, middle, bins.entry_at(matches[n] & ((1 << place_bits) - 1)));
      waiting_ = waiting;
    };
    for (int first = 0; first < inners; first += lane_count) {
      const SlopeWindows windows{load(lists_.inner_slopes.data() + first), load(lists_.inner_reaches.data() + first)};
      bins.look_up(windows, min(inners - first, int{lane_count}), [&](int lane, int place, unsigned bits) {
        store(matches + count, set_lanes(bits) + (((first + lane) << place_bits) + place));
        count += count_bits(bits);
        if (count < inner_capacity) return;
        queue_all(count);
        count = 0;
      });
    }
    queue_all(count);
  }

  /// `inner` and `outer` are entries of the lists. `waiting` stands for `waiting_`, which every store might change.
  KRECO_INLINE void queue(int& waiting, int inner, int middle, int outer) {
    lists_.waiting[waiting++] = {lists_.inner.sites[inner], middle, lists_.outer.sites[outer],
                                 lists_.inner.pair_of(inner), lists_.outer.pair_of(outer)};
    if (waiting < waiting_capacity) return;
    test_waiting(waiting);
    waiting = 0;
  }

  /// The cuts on the three hits come first, since they reject more than those on the doublets.
  KRECO_STEP void test_waiting(int waiting) {
    const int shaped = keep_waiting(waiting, [&](const Straight* pack) { return have_good_shape(pack); });
    const int count = keep_waiting(shaped, [&](const Straight* pack) { return have_doublets(pack); });
    if (count == 0 || is_over_limit()) return;
    const int place = Kokkos::atomic_fetch_add(&event_.state->triplets, count);
    if (place + count > event_.state->triplet_room) return;
    for (int n = 0; n < count; ++n) {
      const Straight& found = lists_.waiting[n];
      triplets_[place + n] = {{found.inner, found.middle, found.outer}, detector_.pairs[found.inner_pair].start};
    }
  }

  /// Moves those of the first `count` that pass to the front, and returns their number. `test` takes a pack of them.
  template <class Test>
  KRECO_INLINE int keep_waiting(int count, const Test& test) {
    if (count == 0) return 0;
    for (int n = count; n % lane_count != 0; ++n) lists_.waiting[n] = lists_.waiting[0];
    int kept = 0;
    for (int first = 0; first < count; first += lane_count) {
      const unsigned lanes = lane_bits(test(lists_.waiting.data() + first)) & first_lanes(count - first);
      store(lists_.passed.data() + kept, set_lanes(lanes) + first);
      kept += count_bits(lanes);
    }
    for (int n = 0; n < kept; ++n) lists_.waiting[n] = lists_.waiting[lists_.passed[n]];
    return kept;
  }

  template <class Pack>
  [[nodiscard]] KRECO_INLINE Array<Pack, 3> sites_of(const Straight* pack) const {
    const Site* const sites = event_.sites.rows;
    return {Pack([&](int lane) { return sites[pack[lane].inner].row.data(); }),
            Pack([&](int lane) { return sites[pack[lane].middle].row.data(); }),
            Pack([&](int lane) { return sites[pack[lane].outer].row.data(); })};
  }

  [[nodiscard]] KRECO_INLINE Mask have_good_shape(const Straight* pack) const {
    const auto sites = sites_of<PlacePack>(pack);
    const Floats tolerance = gather([&](int lane) { return detector_.pairs[pack[lane].inner_pair].rz_tolerance; });
    const Floats d0_max = gather([&](int lane) { return detector_.pairs[pack[lane].inner_pair].d0_max; });
    return is_straight(sites[0], sites[1], sites[2], tolerance) &&
           has_good_circle(sites[0], sites[1], sites[2], detector_.triplet_diameter2, d0_max);
  }

  [[nodiscard]] KRECO_INLINE Mask have_doublets(const Straight* pack) const {
    using Cuts = LaneRows<PairCuts::fields>;
    const auto sites = sites_of<SitePack>(pack);
    const Cuts inner_cuts([&](int lane) { return detector_.pairs[pack[lane].inner_pair].row.data(); });
    const Cuts outer_cuts([&](int lane) { return detector_.pairs[pack[lane].outer_pair].row.data(); });
    return is_doublet(detector_, inner_cuts, sites[0], sites[1]) &&
           is_doublet(detector_, outer_cuts, sites[1], sites[2]);
  }

  const DetectorLayout& detector_;
  Event event_;
  RoughCuts rough_cuts_;
  Triplet* triplets_;
  int limit_;
  ThreadLists& lists_;
  int waiting_ = 0;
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
      TripletSearch(batch, event, limit, lists).run(row - first, stop - first);
      row = stop;
    }
  }
};

}  // namespace

void find_triplets(const Exec& exec, TeamKernel& kernel, const Batch& batch, int rows, int limit) {
  const int teams = divide_up(rows, middles_per_thread * kernel.report().team_size);
  kernel.launch<TripletSpace>(exec, teams, FindTriplets{batch, rows, limit});
}

}  // namespace kreco::candidates
