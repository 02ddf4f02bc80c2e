#pragma once

// The hits that may form a doublet with a middle hit, on its inner or its outer side.
//
// A pack of middle hits are neighbours in azimuth, and have nearly the same hits within reach. So those are sifted
// once for the pack, and then compared with each middle hit by their keys. The exact cuts wait until a doublet is in a
// straight triplet, which few ever are.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/cuts.hpp"
#include "kreco/candidates/kernels/keys.hpp"
#include "kreco/core/math/lane_compress.hpp"

namespace kreco::candidates {

/// The room beyond a list for a pack that is stored at its end.
inline constexpr int margin = lane_count > 1 ? lane_count : 0;

/// Repeats the first of some sites after the last, so that a whole pack can be looked up.
KRECO_INLINE void fill_last_pack(int* sites, int count) {
  if (margin > 0) store(sites + count, Ints{sites[0]});
}

KRECO_INLINE Polar load_polar(const Sites& sites, int first) {
  return {load(sites.r + first), load(sites.z + first), load(sites.size + first)};
}

/// A pack of adjacent sites of one layer.
struct Middles {
  int first;
  int least_phi;
  int most_phi;

  KRECO_INLINE Middles(const Sites& sites, int its_first, int count) : first(its_first) {
    const Floats phi = select(lane_numbers() < count, load(sites.phi + first), Floats{sites.phi[first]});
    least_phi = to_int(least_lane(phi));
    most_phi = to_int(greatest_lane(phi));
  }
};

/// A list for each middle hit of a pack, in a thread's scratch.
template <class T, int capacity>
using Lists = PerLane<Array<T, capacity + margin>>;

/// The partners on one side.
template <int capacity>
struct PartnerLists {
  Lists<int, capacity> sites;
  PerLane<int> counts;
};

/// Gives the partners on all neighbouring layers in portions, so that any number of them needs no more memory.
template <Side side>
class PartnerSearch {
 public:
  /// It serves the middle hits that have a bit in `lanes`.
  KRECO_INLINE PartnerSearch(const Neighbour* neighbours, const LayerLinks& links, unsigned lanes)
      : next_(neighbours + links.begin(side)), last_(neighbours + links.end(side)), lanes_(lanes) {}

  /// Returns the lanes that have partners in the next portion, which are none at the end.
  template <int capacity>
  KRECO_STEP unsigned next(const Event& event, const KeyMaker& keys, const Middles& middles,
                           PartnerLists<capacity>& lists) {
    static_assert(capacity >= stretch);
    if (at_ >= end_ && !wraps_up_ && next_ == last_) return 0;
    const Keys own = keys.at(middles.first, own_side);
    store(lists.counts.data(), Ints{0});
    int longest = 0;
    while (longest <= capacity - stretch && (at_ < end_ || open_range(event, middles))) {
      const int end = min(at_ + stretch, end_);
      Sifted sifted;
      if (const int count = sift(event.sites, keys, end, sifted); count > 0)
        longest = max(longest, add_partners(own, sifted, count, lists));
      at_ = end;
    }
    for (int lane = 0; lane < lane_count; ++lane) fill_last_pack(lists.sites[lane].data(), lists.counts[lane]);
    return lane_bits(load(lists.counts.data()) > 0);
  }

 private:
  static constexpr Side own_side = side == Side::inner ? Side::outer : Side::inner;
  /// So many sites are sifted at a time.
  static constexpr int stretch = takes_device_routes ? lane_count : 128;

  static KRECO_INLINE unsigned pass_alone(const HitCuts& cuts, const Polar& hits) {
    return lane_bits(is_in_window(cuts.windows, 0, hits.z) && is_in_window(cuts.windows, 2, hits.r) &&
                     !(hits.size < cuts.size_min));
  }

  static KRECO_INLINE Mask may_pair(const Keys& own, const Keys& partners) {
    return side == Side::inner ? may_be_doublet(partners, own) : may_be_doublet(own, partners);
  }

  /// Moves to the next sites within reach. Azimuths below 0 or beyond a full turn are a range of their own.
  KRECO_INLINE bool open_range(const Event& event, const Middles& middles) {
    const Bins& bins = event.bins;
    do {
      if (wraps_up_) {
        turn_ += full_turn;
      } else {
        do {
          if (next_ == last_) return false;
          neighbour_ = next_++;
          open_lanes_ = lanes_ & pass_alone(neighbour_->own, load_polar(event.sites, middles.first));
        } while (open_lanes_ == 0);
        turn_ = middles.least_phi < neighbour_->gap_max ? -full_turn : 0;
      }
      const int from = middles.least_phi - neighbour_->gap_max - turn_;
      const int to = middles.most_phi + neighbour_->gap_max - turn_;
      wraps_up_ = to >= full_turn;
      at_ = bins.of_layer(neighbour_->layer)[max(from, 0) >> bins.shift];
      end_ = bins.of_layer(neighbour_->layer)[(min(to, full_turn - 1) >> bins.shift) + 1];
    } while (at_ == end_);
    return true;
  }

  /// The sites that pass a neighbour's cuts on them alone. A last pack is filled up with hopeless ones.
  struct Sifted {
    alignas(sizeof(Ints)) Array<Array<int, stretch + margin>, keyed_cuts> keys;
    alignas(sizeof(Ints)) Array<int, stretch + margin> sites;
  };

  /// Takes the open range's sites up to `end`, and returns how many pass.
  KRECO_INLINE int sift(const Sites& sites, const KeyMaker& keys, int end, Sifted& sifted) const {
    const Keys offsets = keys.offsets(*neighbour_, turn_, side);
    const HitCuts cuts = neighbour_->other;
    int count = 0;
    for (int first = at_; first < end; first += lane_count) {
      const unsigned lanes = pass_alone(cuts, load_polar(sites, first)) & first_lanes(end - first);
      const Keys pack = keys.at(first, side);
      KRECO_UNROLL
      for (int cut = 0; cut < keyed_cuts; ++cut)
        store(&sifted.keys[cut][count], compress(pack[cut] + offsets[cut], lanes));
      store(&sifted.sites[count], set_lanes(lanes) + first);
      count += count_bits(lanes);
    }
    if (margin > 0) store(&sifted.keys[size_cut][count], Ints{KeyMaker::hopeless_size(side)});
    return count;
  }

  /// Returns the length of the longest list that it has added to.
  template <int capacity>
  KRECO_INLINE int add_partners(const Keys& own, const Sifted& sifted, int count, PartnerLists<capacity>& lists) const {
    int longest = 0;
    for_each_bit(open_lanes_, [&](int lane) {
      Keys middle;
      KRECO_UNROLL
      for (int cut = 0; cut < keyed_cuts; ++cut) middle[cut] = lane_of(own[cut], lane);
      int* const list = lists.sites[lane].data();
      std::size_t listed = lists.counts[lane];
      for (int first = 0; first < count; first += lane_count) {
        Keys partners;
        KRECO_UNROLL
        for (int cut = 0; cut < keyed_cuts; ++cut) partners[cut] = load(&sifted.keys[cut][first]);
        const unsigned lanes = lane_bits(may_pair(middle, partners));
        store(list + listed, compress(load(&sifted.sites[first]), lanes));
        listed += count_bits(lanes);
      }
      lists.counts[lane] = static_cast<int>(listed);
      longest = max(longest, lists.counts[lane]);
    });
    return longest;
  }

  const Neighbour* next_;
  const Neighbour* last_;
  const Neighbour* neighbour_ = nullptr;
  unsigned lanes_;
  unsigned open_lanes_ = 0;  ///< those that pass the neighbour's cuts on them alone
  // The sites that are left of the open range, and what to add to their azimuths.
  int at_ = 0;
  int end_ = 0;
  int turn_ = 0;
  bool wraps_up_ = false;
};

}  // namespace kreco::candidates
