#pragma once

// The state of a batch's frames between the kernels, and a SIMD pack of CMS's frames.

#include <cstdint>

#include "kreco/core/math/lanes.hpp"
#include "kreco/ecal/data.hpp"
#include "kreco/ecal/kernels/detector.hpp"

namespace kreco::ecal {

using Samples = Array<Floats, sample_count>;

enum class State : std::uint8_t { dropped, saturated, failed, peak_sample, fit };

/// A pack runs as long as its slowest lane, so frames are graded by their expected work, and similar ones are packed
/// together. Grades change no result.
inline constexpr int grade_count = 16;
inline constexpr int no_work = grade_count;

/// A saturated sample counts as gain 1.
KRECO_INLINE int range_of(int gain_id) { return min((gain_id - 1) & 3, range_count - 1); }

struct Frame {
  int crystal;
  int gain_ids;  ///< two bits a sample; for other frames than CMS's, each id that occurs at the place of its number
  float own_pedestal;  ///< estimated from the frame itself, for the ratio method
  std::uint8_t own_pedestal_samples;
  State state;
  std::uint8_t fit_grade;
  std::uint8_t time_grade;

  [[nodiscard]] KRECO_INLINE bool has_pulse() const { return state == State::fit || state == State::peak_sample; }
  [[nodiscard]] KRECO_INLINE int gain_id(int sample) const { return gain_ids >> 2 * sample & 3; }
  [[nodiscard]] KRECO_INLINE int range(int sample) const { return range_of(gain_id(sample)); }
};

/// The gain ids of a frame that stays at gain 12, and the low bit of every id.
inline constexpr int all_gain_12 = 0x55555;

/// The digis of any front end, sample by sample.
struct Readout : Digis {
  int samples;
  int peak_sample;
  float polarity;
  float lowest;  ///< count of the converter, as is the next
  float highest;

  Readout(const Digis& digis, const FrontEnd& front_end)
      : Digis(digis),
        samples(front_end.samples),
        peak_sample(front_end.peak_sample),
        polarity(to_float(front_end.polarity)),
        lowest(front_end.adc_limits ? (*front_end.adc_limits)[0] : -infinity),
        highest(front_end.adc_limits ? (*front_end.adc_limits)[1] : infinity) {}

  [[nodiscard]] KRECO_INLINE bool has_gains() const { return gain.extent(0) > 0; }
  [[nodiscard]] KRECO_INLINE int gain_id(int frame, int i) const { return has_gains() ? gain(frame, i) : 1; }
  [[nodiscard]] KRECO_INLINE float count(int frame, int i) const {
    return waveform.extent(0) > 0 ? waveform(frame, i) : to_float(adc(frame, i));
  }
  [[nodiscard]] KRECO_INLINE bool is_saturated(int frame, int i) const {
    return gain_id(frame, i) == 0 || count(frame, i) <= lowest || count(frame, i) >= highest;
  }
  /// Above the pedestal, in counts of the highest gain.
  [[nodiscard]] KRECO_INLINE float signal(const Crystal& crystal, int frame, int i) const {
    const int range = range_of(gain_id(frame, i));
    return (count(frame, i) - crystal.levels[level::pedestal(range)]) * crystal.factor(range) * polarity;
  }
};

/// A batch on its way from digis to rechits.
struct Batch {
  Detector detector;
  Readout digis;
  View<Frame*> frames;  ///< by row of the digis
  RecHits rechits;
  int* order;  ///< room for each tile's order of work

  [[nodiscard]] KRECO_INLINE int size() const { return rechits.frame.extent_int(0); }
  [[nodiscard]] KRECO_INLINE Frame& frame(int row) const { return frames(rechits.frame(row)); }
  [[nodiscard]] KRECO_INLINE const Crystal& crystal(int row) const { return detector.crystals(frame(row).crystal); }
};

/// How far rounding alone moves a fit's chi2. Under a large pulse that exceeds any usual tolerance, and passes would
/// not end. `signal_chi2` is that of no pulse at all.
KRECO_INLINE Floats chi2_rounding(Floats chi2, Floats signal_chi2) {
  constexpr float relative_rounding = 4.0f * Kokkos::Experimental::epsilon_v<float>;
  return relative_rounding * sqrt(chi2 * signal_chi2);
}

KRECO_INLINE Samples load_adc(const PerLane<const std::uint16_t*>& frames) {
  Samples adc;
  KRECO_UNROLL
  for (int i = 0; i < sample_count; i += 2) {
    const Ints both = gather([&](int lane) {
      int word = 0;
      __builtin_memcpy(&word, frames[lane] + i, sizeof word);
      return word;
    });
    adc[i] = to_float(both & 0xffff);
    adc[i + 1] = to_float(both >> 16 & 0xffff);
  }
  return adc;
}

/// The frames of one pack. None is saturated. Spare lanes repeat the last frame.
struct FramePack {
  PerLane<int> rows;
  int size;
  PerLane<const Frame*> frames;
  PerLane<const Crystal*> crystals;
  Mask endcap;
  Samples adc;
  Samples gain_id;
  Samples signal;  ///< above the pedestal, in gain-12 counts
  Samples noise;
  Floats gain_12_noise;

  KRECO_INLINE FramePack(const Batch& batch, const PerLane<int>& own_rows, int count) : rows(own_rows), size(count) {
    PerLane<const std::uint16_t*> counts;
    for (int lane = 0; lane < lane_count; ++lane) {
      frames[lane] = &batch.frame(rows[lane]);
      crystals[lane] = &batch.crystal(rows[lane]);
      counts[lane] = &batch.digis.adc(batch.rechits.frame(rows[lane]), 0);
    }
    endcap = gather([&](int lane) { return crystals[lane]->region; }) == 1;
    const Ints gain_ids = gather([&](int lane) { return frames[lane]->gain_ids; });
    const LaneRows<level::count> level_rows([&](int lane) { return crystals[lane]->levels.data(); });
    const auto& levels = level_rows.fetch();
    gain_12_noise = levels[level::noise(0)];
    adc = load_adc(counts);
    if (lane_count > 1 && !any(!(gain_ids == all_gain_12))) {
      KRECO_UNROLL
      for (int i = 0; i < sample_count; ++i) {
        gain_id[i] = 1.0f;
        signal[i] = adc[i] - levels[level::pedestal(0)];
        noise[i] = gain_12_noise;
      }
      return;
    }
    KRECO_UNROLL_ON_DEVICE
    for (int i = 0; i < sample_count; ++i) {
      gain_id[i] = to_float(gain_ids >> 2 * i & 3);
      const auto by_range = [&](Floats gain_12, Floats gain_6, Floats gain_1) {
        return select(gain_id[i] == 1.0f, gain_12, select(gain_id[i] == 2.0f, gain_6, gain_1));
      };
      const Floats factor = by_range(1.0f, levels[level::factor(1)], levels[level::factor(2)]);
      const Floats pedestal =
          by_range(levels[level::pedestal(0)], levels[level::pedestal(1)], levels[level::pedestal(2)]);
      signal[i] = (adc[i] - pedestal) * factor;
      noise[i] = by_range(levels[level::noise(0)], levels[level::noise(1)], levels[level::noise(2)]) * factor;
    }
  }

  /// The constant bound unrolls a loop over one lane, whose index would otherwise move the pack out of registers.
  [[nodiscard]] KRECO_INLINE bool has(int lane) const { return lane < lane_count && lane < size; }

  [[nodiscard]] KRECO_INLINE Floats by_region(float in_barrel, float in_endcap) const {
    return select(endcap, Floats(in_endcap), Floats(in_barrel));
  }
};

}  // namespace kreco::ecal
