#pragma once

// The state of a batch's frames between the kernels, and the grouping of frames into SIMD packs.

#include <cstdint>

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/ecal/data.hpp"
#include "kreco/ecal/kernels/detector.hpp"

namespace kreco::ecal {

using Samples = Array<Floats, sample_count>;

enum class State : std::uint8_t { dropped, saturated, failed, peak_sample, fit };

/// A pack runs as long as its slowest lane, so frames are graded by their expected work, and similar ones are packed
/// together. Grades change no result.
inline constexpr int grade_count = 16;
inline constexpr int no_work = grade_count;

struct Frame {
  int crystal;
  int gain_ids;        ///< two bits a sample
  float own_pedestal;  ///< estimated from the frame itself, for the ratio method
  std::uint8_t own_pedestal_samples;
  State state;
  std::uint8_t fit_grade;
  std::uint8_t time_grade;

  [[nodiscard]] KRECO_INLINE bool has_pulse() const { return state == State::fit || state == State::peak_sample; }
  [[nodiscard]] KRECO_INLINE int gain_id(int sample) const { return gain_ids >> 2 * sample & 3; }
  /// A saturated sample counts as gain 1.
  [[nodiscard]] KRECO_INLINE int range(int sample) const { return min((gain_id(sample) - 1) & 3, range_count - 1); }
};

/// The gain ids of a frame that stays at gain 12, and the low bit of every id.
inline constexpr int all_gain_12 = 0x55555;

/// A batch on its way from digis to rechits.
struct Batch {
  Detector detector;
  Digis digis;
  View<Frame*> frames;  ///< by row of the digis
  RecHits rechits;

  [[nodiscard]] KRECO_INLINE int size() const { return rechits.frame.extent_int(0); }
  [[nodiscard]] KRECO_INLINE Frame& frame(int row) const { return frames(rechits.frame(row)); }
  [[nodiscard]] KRECO_INLINE const Crystal& crystal(int row) const { return detector.crystals(frame(row).crystal); }
};

KRECO_INLINE Samples load_adc(const PerLane<const std::uint16_t*>& frames) {
  Samples adc;
  KRECO_UNROLL
  for (int i = 0; i < sample_count; i += 2) {
    const Ints both = gather([&](int lane) { return frames[lane][i] | frames[lane][i + 1] << 16; });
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

  KRECO_INLINE FramePack(const Batch& batch, int first_row, const int* members, int count) : size(count) {
    PerLane<const std::uint16_t*> counts;
    for (int lane = 0; lane < lane_count; ++lane) {
      rows[lane] = first_row + members[min(lane, count - 1)];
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
    KRECO_UNROLL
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

/// A team takes this many consecutive rechits.
inline constexpr int tile_size = 512;

/// A tile's order of work, and a ThreadSpace for each thread.
template <class ThreadSpace>
struct TileSpace {
  SortSpace sort;
  int* grades;
  int* offsets;
  int* order;
  ThreadSpace* threads;

  KRECO_INLINE TileSpace(Arena& arena, int team_size)
      : sort(arena, tile_size),
        grades(arena.take<int>(tile_size, lane_count)),
        offsets(arena.take<int>(grade_count + 2)),
        order(arena.take<int>(tile_size, lane_count)),
        threads(arena.take<ThreadSpace>(team_size)) {}
};

/// Calls body(FramePack, ThreadSpace&) for those rows of the team's tile whose grade_of(Frame) is not `no_work`.
template <class ThreadSpace, class GradeOf, class Body>
KRECO_INLINE void for_each_frame_pack(const Team& team, const SegmentMemory& memory, const Batch& batch,
                                      const GradeOf& grade_of, const Body& body) {
  const auto space = memory.carve<TileSpace<ThreadSpace>>(0, team.team_size());
  const int first_row = team.league_rank() * tile_size;
  const int rows = min(tile_size, batch.size() - first_row);
  for_each(team, rows, [&](int row) { space.grades[row] = grade_of(batch.frame(first_row + row)); });
  group_by_label(team, space.grades, rows, grade_count, space.sort, space.offsets, space.order);
  const int busy = space.offsets[grade_count];
  for_each_pack(team, busy, [&](int first) {
    body(FramePack(batch, first_row, space.order + first, min(lane_count, busy - first)),
         space.threads[team.team_rank()]);
  });
}

}  // namespace kreco::ecal
