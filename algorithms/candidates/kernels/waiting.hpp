#pragma once

// Three sites that are nearly straight wait until they fill packs for the exact cuts.

#include "kreco/candidates/kernels/partners.hpp"
#include "kreco/core/teams/relaxed.hpp"

namespace kreco::candidates {

/// One thread's, for middle hits of one layer.
class WaitingTriplets {
 public:
  static constexpr int capacity = takes_device_routes ? 1 : 256;

  /// Their sites, inside out.
  using Columns = Array<Array<int, capacity + margin>, 3>;

  KRECO_INLINE WaitingTriplets(const Batch& batch, const Event& event, const LayerLinks& links, int limit,
                               Columns& columns)
      : detector_(batch.detector),
        event_(event),
        links_(links),
        triplets_(batch.triplets + event.state->first_triplet),
        limit_(limit),
        sites_(columns) {}

  [[nodiscard]] KRECO_INLINE bool is_over_limit() const { return load_relaxed(&event_.state->triplets) > limit_; }

  /// Adds the sites that sites_of(n) gives for each n below `count`, in that order.
  template <class SitesOf>
  KRECO_INLINE void add(int count, const SitesOf& sites_of) {
    for (int done = 0; done < count;) {
      const int more = min(count - done, capacity - count_);
      Columns& columns = sites_;
      for (int n = 0, place = count_; n < more; ++n, ++place) {
        const Array<int, 3> sites = sites_of(done + n);
        for (int k = 0; k < 3; ++k) columns[k][place] = sites[k];
      }
      done += more;
      count_ += more;
      if (count_ == capacity) test();
    }
  }

  /// Stores those that are triplets, and leaves none waiting.
  KRECO_STEP void test() {
    // The cuts on the three hits come first, since they reject more than those on the doublets.
    keep([&](int first) { return have_good_shape(first); });
    keep([&](int first) { return have_doublets(first); });
    if (count_ > 0 && !is_over_limit()) store_triplets();
    count_ = 0;
  }

 private:
  /// `test` takes the pack from some place on.
  template <class Test>
  KRECO_INLINE void keep(const Test& test) {
    const int count = count_;
    if (count == 0) return;
    for (int k = 0; k < 3; ++k) fill_last_pack(sites_[k].data(), count);
    Array<unsigned, divide_up(capacity, lane_count)> passed;
    for (int first = 0; first < count; first += lane_count)
      passed[first / lane_count] = lanes_within(test(first), count - first);
    int kept = 0;
    for (int first = 0; first < count; first += lane_count) {
      const unsigned lanes = passed[first / lane_count];
      for (int k = 0; k < 3; ++k) store(sites_[k].data() + kept, compress(load(sites_[k].data() + first), lanes));
      kept += count_bits(lanes);
    }
    count_ = kept;
  }

  template <class Pack>
  [[nodiscard]] KRECO_INLINE Pack rows_of(const int* sites) const {
    return Pack([&](int lane) { return event_.sites.rows[sites[lane]].row.data(); });
  }

  template <class Pack>
  [[nodiscard]] KRECO_INLINE Array<Pack, 3> rows_at(int first) const {
    return {rows_of<Pack>(&sites_[0][first]), rows_of<Pack>(&sites_[1][first]), rows_of<Pack>(&sites_[2][first])};
  }

  /// A property of the neighbours on one side, for a pack's sites there.
  template <class Value>
  [[nodiscard]] KRECO_INLINE auto look_up(Value Neighbour::* property, int first, Side side) const {
    using Pack = std::conditional_t<std::is_same_v<Value, int>, Ints, Floats>;
    const Ints sites = load(&sites_[side == Side::inner ? 0 : 2][first]);
    Pack values = detector_.neighbours[links_.begin(side)].*property;
    for (int n = links_.begin(side) + 1; n < links_.end(side); ++n) {
      const Neighbour& neighbour = detector_.neighbours[n];
      values = select(sites < event_.bins.of_layer(neighbour.layer)[0], values, Pack{neighbour.*property});
    }
    return values;
  }

  [[nodiscard]] KRECO_INLINE Mask have_good_shape(int first) const {
    const Floats d0_max = look_up(&Neighbour::d0_max, first, Side::inner);
    const auto sites = rows_at<PlacePack>(first);
    return is_straight(sites[0], sites[1], sites[2], links_.rz_tolerance) &&
           has_good_circle(sites[0], sites[1], sites[2], detector_.triplet_diameter2, d0_max);
  }

  [[nodiscard]] KRECO_INLINE LaneRows<PairCuts::fields> cuts_at(int first, Side side) const {
    const PerLane<int> pairs = unpack(look_up(&Neighbour::pair, first, side));
    return LaneRows<PairCuts::fields>([&](int lane) { return detector_.pairs[pairs[lane]].row.data(); });
  }

  [[nodiscard]] KRECO_INLINE Mask have_doublets(int first) const {
    const auto sites = rows_at<SitePack>(first);
    return is_doublet(detector_, cuts_at(first, Side::inner), sites[0], sites[1]) &&
           is_doublet(detector_, cuts_at(first, Side::outer), sites[1], sites[2]);
  }

  KRECO_INLINE void store_triplets() const {
    const int count = count_;
    const int place = Kokkos::atomic_fetch_add(&event_.state->triplets, count);
    if (place + count > event_.state->triplet_room) return;
    for (int first = 0; first < count; first += lane_count) {
      const Ints inner_starts = look_up(&Neighbour::start, first, Side::inner);
      const Ints outer_starts = look_up(&Neighbour::start, first, Side::outer);
      const Array<Ints, 3> starts{inner_starts, outer_starts, 0};
      for (int k = 0; k < 3; ++k) store(&sites_[k][first], (load(&sites_[k][first]) << 1) + starts[k]);
    }
    for (int n = 0; n < count; ++n) triplets_[place + n] = {{sites_[0][n], sites_[1][n], sites_[2][n]}};
  }

  const DetectorLayout& detector_;
  const Event& event_;
  LayerLinks links_;
  Triplet* triplets_;
  int limit_;
  Columns& sites_;
  int count_ = 0;
};

}  // namespace kreco::candidates
