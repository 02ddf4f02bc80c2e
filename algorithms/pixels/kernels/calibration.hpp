#pragma once

// From the rows of a tile to keys and charges.

#include "kreco/core/math/lane_indices.hpp"
#include "kreco/core/math/lane_stores.hpp"
#include "kreco/pixels/kernels/steps.hpp"

namespace kreco::pixels {

class Calibration {
 public:
  KRECO_INLINE Calibration(const Detector& detector, const Pixels& pixels, Tally& tally)
      : detector_(detector),
        rows_(pixels.row.data()),
        columns_(pixels.column.data()),
        adcs_(pixels.adc.extent(0) > 0 ? pixels.adc.data() : nullptr),
        batch_rows_(pixels.row.extent_int(0)),
        tally_(tally) {}

  /// Fills a key and a charge for each row, run after run. Bad and masked rows get the key `dropped`.
  /// Both arrays have room for a pack more.
  KRECO_STEP void operator()(const Team& team, const Run* runs, int count, int dropped, int* keys, int* charges) const {
    const auto visit = [&](bool may_overrun, int number, int first_pack, int step) __attribute__((always_inline)) {
      constexpr int runs_ahead = 4;
      prefetch_run(runs[min(number + runs_ahead, count - 1)]);
      const Run run = runs[number];
      const Readout& readout = detector_.readouts(run.rank);
      const int slot = run.rank - runs[0].rank;
      const int place = run.place - runs[0].place;
      const KeyLayout layout = detector_.keys;
      for (int done = first_pack * lane_count; done < run.rows; done += step * lane_count) {
        const Pack pack = load_pack(run.first_row + done, run.rows - done);
        Ints key = layout.key(slot, pack.row, pack.column);
        Floats exact = electrons(readout, pack.adc, readout.response.gain, readout.response.pedestal);
        const Mask is_special = !is_good(readout, pack) || readout.gains.may_have(pack.column) || is_saturated(exact);
        if (any(is_special && pack.is_in_run) || readout.response.gain == 0.0f) [[unlikely]] {
          const Special special = calibrate_special(readout, run.first_row + done, run.rows - done);
          exact = special.electrons;
          key = select(special.is_live, key, dropped);
        }
        const int room = may_overrun ? lane_count : run.rows - done;
        store_first(keys + place + done, key, room);
        store_first(charges + place + done, to_charge(readout, exact), room);
      }
    };
    // A lone thread stores whole packs: the next run overwrites the excess.
    if (is_solo(team)) {
      for (int number = 0; number < count; ++number) visit(true, number, 0, 1);
    } else {
      for_each_group(team, count,
                     [&](int number, int first_pack, int step) { visit(false, number, first_pack, step); });
    }
  }

 private:
  struct Pack {
    Mask is_in_run;
    Ints row;
    Ints column;
    Ints adc;
  };

  struct Special {
    Floats electrons;
    Mask is_live;
  };

  [[nodiscard]] KRECO_INLINE Pack load_pack(int first, int count) const {
    return {lane_numbers() < count, load_within(rows_, first, batch_rows_), load_within(columns_, first, batch_rows_),
            adcs_ == nullptr ? Ints(1) : load_within(adcs_, first, batch_rows_)};
  }

  /// The runs come by module, so they jump about the input.
  KRECO_INLINE void prefetch_run(const Run& run) const {
    prefetch(&detector_.readouts(run.rank));
    const int last = run.first_row + run.rows - 1;
    KRECO_UNROLL
    for (int line = 0; line < 3; ++line) {
      const int row = min(run.first_row + line * floats_per_cache_line, last);
      prefetch(rows_ + row);
      prefetch(columns_ + row);
      if (adcs_ != nullptr) prefetch(adcs_ + row);
    }
  }

  /// The operations and their order are fixed, since one unit in the last place can change a truncated charge.
  KRECO_INLINE static Floats electrons(const Readout& readout, Ints counts, Floats gain, Floats pedestal) {
    const Floats adc = to_float(counts);
    const Floats linear = adc + max((adc - readout.kink) + 0.5f, Floats(0.0f)) * readout.extra_slope;
    return (linear * gain - pedestal * gain) * readout.charge_scale + readout.charge_offset;
  }

  KRECO_INLINE static Ints to_charge(const Readout& readout, Floats exact) {
    // NaN fails the comparison, and so gives the least charge.
    const Floats raised = select(exact > readout.pixel_charge_min, exact, Floats(readout.pixel_charge_min));
    return to_int(min(raised, Floats(to_float(largest_pixel_charge))));
  }

  KRECO_INLINE static Mask is_saturated(Floats exact) { return exact >= to_float(largest_pixel_charge + 1); }

  KRECO_INLINE static Mask is_good(const Readout& readout, const Pack& pack) {
    return (pack.row | pack.column | pack.adc) > -1 && pack.row < readout.rows && pack.column < readout.columns &&
           pack.adc < largest_adc + 1;
  }

  /// For a pack in which some pixel may have a gain of its own, or must be counted.
  [[nodiscard]] KRECO_STEP Special calibrate_special(const Readout& readout, int first, int count) const {
    const Pack pack = load_pack(first, count);
    const Mask good = pack.is_in_run && is_good(readout, pack);
    PerLane<float> gains = unpack(Floats(readout.response.gain));
    PerLane<float> pedestals = unpack(Floats(readout.response.pedestal));
    for_each_bit(lane_bits(good && readout.gains.may_have(pack.column)), [&](int lane) {
      const Response own =
          detector_.gains.find(readout.gains, rows_[first + lane], columns_[first + lane], readout.response);
      gains[lane] = own.gain;
      pedestals[lane] = own.pedestal;
    });
    const Floats gain = gather([&](int lane) { return gains[lane]; });
    const Floats exact = electrons(readout, pack.adc, gain, gather([&](int lane) { return pedestals[lane]; }));
    const Mask is_live = good && gain > 0.0f;
    count_losses(first, lane_bits(pack.is_in_run && !good), lane_bits(good && !is_live),
                 lane_bits(is_live && is_saturated(exact)));
    return {exact, is_live};
  }

  /// The arguments have a bit for each lane.
  KRECO_INLINE void count_losses(int first_row, unsigned bad, unsigned masked, unsigned saturated) const {
    const auto count = [](int& total, unsigned lanes) {
      if (lanes != 0) Kokkos::atomic_add(&total, count_bits(lanes));
    };
    count(tally_.counts.bad, bad);
    count(tally_.counts.masked, masked);
    count(tally_.counts.saturated, saturated);
    if (bad == 0) return;
    const int first_bad = first_row + lowest_bit(bad);
    Kokkos::atomic_max(&tally_.rows_from_first_bad, batch_rows_ - first_bad);
  }

  const Detector& detector_;
  const int* rows_;
  const int* columns_;
  const int* adcs_;
  int batch_rows_;
  Tally& tally_;
};

}  // namespace kreco::pixels
