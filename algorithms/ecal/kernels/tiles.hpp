#pragma once

// A team takes a tile of consecutive rechits, orders them by their grades, and deals them out as SIMD packs.

#include "kreco/core/math/segmented_sort.hpp"
#include "kreco/core/teams/team_kernel.hpp"
#include "kreco/ecal/kernels/frames.hpp"

namespace kreco::ecal {

/// A larger one has more alike frames to pack together, but a GPU needs many.
inline constexpr int tile_size = takes_device_routes ? 512 : 1024;
/// In Batch::order, with the margins that the sort needs.
inline constexpr int order_stride = tile_size + 2 * lane_count;

inline std::size_t order_size(int rows) { return std::size_t{order_stride} * divide_up(rows, tile_size); }

// A multiprocessor of an H100 can hold 64 warps, and has 65,536 registers and 228 KiB of scratch. Twelve teams of one
// warp fit if a thread has at most 168 registers, which these bounds demand, and 560 bytes of scratch.
using TwelveWarps = Kokkos::LaunchBounds<384, 1>;
template <class ThreadSpace>
inline constexpr bool fits_twelve_warps = sizeof(ThreadSpace) <= 560 * std::size_t{lane_count};

/// Outlasts the ordering.
struct GradeOffsets {
  int* offsets;

  KRECO_INLINE GradeOffsets(Arena& arena, int /*segment*/) : offsets(arena.take<int>(grade_count + 2)) {}
};

/// Lies where the threads' own scratch will, since the order is known before they begin.
struct Ordering {
  SortSpace sort;
  int* grades;

  KRECO_INLINE Ordering(Arena& arena, int rows) : sort(arena, rows), grades(arena.take<int>(rows, lane_count)) {}
};

/// Each thread gets `thread_bytes` at SegmentMemory::fixed, one after the other.
template <class Body>
void launch_on_tiles(const Exec& exec, TeamKernel& kernel, int rows, std::size_t thread_bytes, const Body& body) {
  const int tiles = divide_up(rows, tile_size);
  const std::size_t bytes = std::max(thread_bytes * kernel.report().team_size, Arena::measure<Ordering>(tile_size));
  kernel.launch_on_segments<GradeOffsets>(exec, tiles, 1, tiles, body, bytes);
}

/// Those rows of a team's tile whose grade_of(Frame) is not `no_work`.
class Tile {
 public:
  template <class GradeOf>
  KRECO_INLINE Tile(const Team& team, const SegmentMemory& memory, const Batch& batch, const GradeOf& grade_of)
      : first_row_(team.league_rank() * tile_size),
        order_(batch.order + std::ptrdiff_t{order_stride} * team.league_rank() + lane_count) {
    Arena arena(memory.fixed);
    const Ordering space(arena, tile_size);
    int* const offsets = memory.carve<GradeOffsets>(0, 1).offsets;
    const int rows = min(tile_size, batch.size() - first_row_);
    for_each(team, rows, [&](int row) { space.grades[row] = grade_of(batch.frame(first_row_ + row)); });
    if (!takes_device_routes && is_solo(team)) {
      busy_ = order_alone(space.grades, rows, order_);
      return;
    }
    group_by_label(team, space.grades, rows, grade_count, space.sort, offsets, order_);
    barrier(team);
    busy_ = offsets[grade_count];
  }

  /// Calls body(rows, their number). Spare lanes repeat the last row.
  template <class Body>
  KRECO_INLINE void deal(const Team& team, const Body& body) const {
    for_each_pack(team, busy_, [&](int first) {
      PerLane<int> rows;
      for (int lane = 0; lane < lane_count; ++lane) rows[lane] = first_row_ + order_[min(first + lane, busy_ - 1)];
      body(rows, min(lane_count, busy_ - first));
    });
  }

 private:
  /// A plain counting sort, since group_by_label() counts on long runs of one label. Returns the rows with work.
  KRECO_STEP static int order_alone(const int* grades, int rows, int* order) {
    Array<int, no_work + 1> places{};
    for (int row = 0; row < rows; ++row) ++places[grades[row]];
    for (int grade = 0, done = 0; grade <= no_work; ++grade) {
      const int count = places[grade];
      places[grade] = done;
      done += count;
    }
    const int busy = places[int{no_work}];
    for (int row = 0; row < rows; ++row) order[places[grades[row]]++] = row;
    return busy;
  }

  int first_row_;
  int* order_;
  int busy_;
};

/// Calls body(FramePack, ThreadSpace&) for a Tile of CMS's frames.
template <class ThreadSpace, class GradeOf, class Body>
KRECO_INLINE void for_each_frame_pack(const Team& team, const SegmentMemory& memory, const Batch& batch,
                                      const GradeOf& grade_of, const Body& body) {
  static_assert(fits_twelve_warps<ThreadSpace>);
  Tile(team, memory, batch, grade_of).deal(team, [&](const PerLane<int>& rows, int count) {
    body(FramePack(batch, rows, count), reinterpret_cast<ThreadSpace*>(memory.fixed)[team.team_rank()]);
  });
}

}  // namespace kreco::ecal
