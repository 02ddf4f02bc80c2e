#pragma once

// The hits that may form a doublet with a middle hit, on its inner or its outer side.
//
// A pack of middle hits are neighbours in azimuth, and have nearly the same hits within reach. So each of those is
// tested against the whole pack, and leaves a bit in each lane. Only the cuts that reject most are applied, and
// roughly. The exact ones wait until a doublet is in a straight triplet, which few ever are.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/cuts.hpp"

namespace kreco::candidates {

/// The cuts on z0 and pt, loosened a little, as bounds that are proportional to dr.
struct RoughCuts {
  float per_z0;
  float gap_per_dr;
  bool has_sizes;

  KRECO_INLINE RoughCuts(const DetectorLayout& detector, const EventState& event)
      : per_z0(1.0f / max(detector.z0_max, 0.001f)),
        gap_per_dr(1.0001f /
                   (radians_per_step * sqrt(max(detector.doublet_diameter2 - square(event.greatest_r), 0.0f)))),
        has_sizes(event.has_sizes) {}
};

/// A pack of adjacent sites of one layer. Lanes beyond its `count` repeat the first.
struct Middles {
  Polar hits;
  Floats phi;
  int count;
  int least_phi;
  int most_phi;

  KRECO_INLINE Middles(const Sites& sites, int first, int its_count) : count(its_count) {
    const auto column = [&](const float* values) {
      return select(lane_numbers() < count, load(values + first), Floats{values[first]});
    };
    hits = {column(sites.r), column(sites.z), column(sites.size)};
    phi = column(sites.phi);
    least_phi = to_int(least_lane(phi));
    most_phi = to_int(greatest_lane(phi));
  }
};

inline constexpr int sites_per_word = 32;

/// Bit n of a lane tells whether site first + n is a partner of that middle hit.
struct PartnerWord {
  PerLane<int> lanes;
  int first;
  int pair;
};

/// The lanes that have a partner in any of the words.
KRECO_INLINE unsigned lanes_with_partners(const PartnerWord* words, int count) {
  unsigned lanes = 0;
  for (int n = 0; n < count; ++n) lanes |= lane_bits(!(load(words[n].lanes.data()) == 0));
  return lanes;
}

enum class Side : std::uint8_t { inner, outer };

/// Gives the words of all neighbouring layers in portions, so that any number of them needs no more memory.
template <Side side>
class PartnerSearch {
 public:
  KRECO_INLINE PartnerSearch(const Neighbour* neighbours, const LayerLinks& links)
      : next_(neighbours + (side == Side::inner ? links.first_inner : links.first_outer)),
        last_(neighbours + (side == Side::inner ? links.first_outer : links.end)) {}

  /// Returns the number of words in the next portion, which is 0 at the end.
  KRECO_STEP int next(const Event& event, RoughCuts cuts, const Middles& middles, PartnerWord* words, int capacity) {
    int count = 0;
    while (count < capacity && (at_ < end_ || open_range(event.bins, middles))) {
      const Ints passed = test_word(event.sites, cuts, middles);
      const Ints bits = select(passes_alone(neighbour_->own, middles.hits), passed, Ints{0});
      store(words[count].lanes.data(), bits);
      words[count].first = at_;
      words[count].pair = neighbour_->pair;
      count += static_cast<int>(any(!(bits == 0)));
      at_ += sites_per_word;
    }
    return count;
  }

 private:
  static KRECO_INLINE Mask passes_alone(const HitCuts& cuts, const Polar& hits) {
    return is_in_window(cuts.windows, 0, hits.z) && is_in_window(cuts.windows, 2, hits.r) &&
           !(hits.size < cuts.size_min);
  }

  /// The bits of the next sites in the range that pass the cuts on them alone.
  [[nodiscard]] KRECO_INLINE unsigned eligible(const Sites& sites) const {
    const int count = min(end_ - at_, int{sites_per_word});
    unsigned bits = 0;
    for (int n = 0; n < count; n += lane_count) {
      const Polar hits{load(sites.r + at_ + n), load(sites.z + at_ + n), load(sites.size + at_ + n)};
      bits |= lane_bits(passes_alone(neighbour_->other, hits)) << n;
    }
    return bits & ~0U >> (32 - count);
  }

  /// Moves to the next sites within reach. Azimuths below 0 or beyond a full turn are a range of their own.
  KRECO_INLINE bool open_range(const Bins& bins, const Middles& middles) {
    do {
      if (wraps_up_) {
        turn_ += full_turn;
      } else {
        do {
          if (next_ == last_) return false;
          neighbour_ = next_++;
        } while (!any(passes_alone(neighbour_->own, middles.hits)));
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

  [[nodiscard]] KRECO_INLINE Ints test_word(const Sites& sites, RoughCuts cuts, const Middles& middles) const {
    if (!cuts.has_sizes || neighbour_->size_cut == SizeCut::none) return test<SizeCut::none>(sites, cuts, middles);
    if (neighbour_->size_cut == SizeCut::step) return test<SizeCut::step>(sites, cuts, middles);
    return test<SizeCut::miss>(sites, cuts, middles);
  }

  template <SizeCut size_cut>
  [[nodiscard]] KRECO_INLINE Mask sizes_fit(const Polar& inner, const Polar& outer) const {
    return size_cut == SizeCut::step ? !sizes_differ(inner, outer, neighbour_->size_limit)
                                     : !size_misses_slope(inner, outer, neighbour_->size_slope, neighbour_->size_limit);
  }

  /// The word of the next sites in the range.
  template <SizeCut size_cut>
  [[nodiscard]] KRECO_INLINE Ints test(const Sites& sites, RoughCuts cuts, const Middles& middles) const {
    const Polar own = middles.hits;
    const Floats phi = middles.phi - to_float(turn_);
    const Floats gap_max = to_float(neighbour_->gap_max);
    const Floats r_per_z0 = own.r * cuts.per_z0;
    const Floats z_per_z0 = own.z * cuts.per_z0;
    // It covers the rounding of both forms of the cuts, for partners out to 1000 cm.
    const Floats margin = 5e-4f * (r_per_z0 + abs(z_per_z0)) + 1e-3f;
    const Floats from_r = side == Side::inner ? own.r + margin : own.r - margin;
    Ints bits = 0;
    for (unsigned left = eligible(sites); left != 0; left &= left - 1) {
      const int site = at_ + lowest_bit(left);
      const Polar partner{sites.r[site], sites.z[site], sites.size[site]};
      const Polar inner = side == Side::inner ? partner : own;
      const Polar outer = side == Side::inner ? own : partner;
      const Floats dr = side == Side::inner ? from_r - partner.r : partner.r - from_r;
      const Mask is_near = abs(fnma(partner.z, r_per_z0, partner.r * z_per_z0)) <= dr &&
                           abs(phi - sites.phi[site]) <= min(dr * cuts.gap_per_dr, gap_max);
      const Mask passes = size_cut == SizeCut::none ? is_near : is_near && sizes_fit<size_cut>(inner, outer);
      bits = bits ^ bits_of(where(passes, from_bits(Ints{static_cast<int>(left & (0U - left))})));
    }
    return bits;
  }

  const Neighbour* next_;
  const Neighbour* last_;
  const Neighbour* neighbour_ = nullptr;
  // The sites that are left of the open range, and what to add to their azimuths.
  int at_ = 0;
  int end_ = 0;
  int turn_ = 0;
  bool wraps_up_ = false;
};

/// One middle hit's partners, in a thread's scratch.
template <int capacity, int most_words>
struct PartnerList {
  /// A last pack is filled up with the last site.
  Array<int, capacity + (lane_count > 1 ? lane_count : 0)> sites;
  // The sites of one pair of layers are adjacent.
  Array<int, most_words> pairs;
  Array<int, most_words + (lane_count > 1 ? lane_count : 0)> pair_ends;

  [[nodiscard]] KRECO_INLINE int pair_of(int entry) const {
    for (int first = 0;; first += lane_count) {
      const unsigned later = lane_bits(load(pair_ends.data() + first) > entry);
      if (later != 0) return pairs[first + lowest_bit(later)];
    }
  }
};

/// Turns one lane of some words into lists, in portions too.
class WordReader {
 public:
  KRECO_INLINE WordReader(const PartnerWord* words, int count, int lane)
      : word_(words), end_(words + count), lane_(lane) {}

  /// Returns the length of the next portion, which is 0 at the end.
  template <int capacity, int most_words>
  KRECO_INLINE int next(PartnerList<capacity, most_words>& list) {
    int* listed = list.sites.data();
    const auto count = [&] { return static_cast<int>(listed - list.sites.data()); };
    int pair = -1;
    int place = -1;
    const auto close_word = [&] {
      place += static_cast<int>(word_->pair != pair);
      list.pairs[place] = pair = word_->pair;
      list.pair_ends[place] = count();
    };
    if constexpr (lane_count == 1) {
      for (; word_ != end_; ++word_, taken_ = 0) {
        unsigned bits = word_->lanes[0] & ~taken_;
        for (; bits != 0 && count() < capacity; bits &= bits - 1) *listed++ = word_->first + lowest_bit(bits);
        close_word();
        taken_ = ~bits;
        if (bits != 0) break;
      }
    } else {
      for (; word_ != end_ && count() + sites_per_word <= capacity; ++word_) {
        const auto bits = static_cast<unsigned>(word_->lanes[lane_]);
        const Ints first = word_->first;
        KRECO_UNROLL
        for (int done = 0; done < sites_per_word; done += lane_count) {
          const unsigned pack = bits >> done & first_lanes(lane_count);
          store(listed, set_lanes(pack) + (first + done));
          listed += count_bits(pack);
        }
        close_word();
      }
      if (count() > 0) store(listed, Ints{listed[-1]});
    }
    return count();
  }

 private:
  const PartnerWord* word_;
  const PartnerWord* end_;
  int lane_;
  unsigned taken_ = 0;  ///< the bits of this word that are not left for the next portion
};

}  // namespace kreco::candidates
