#pragma once

// Sums over windows of a line, one window for each vertex. Term n of a window goes to slot n mod 16, and the slots are
// folded by halving, so the bits depend on neither the lane width nor the team.

#include "kreco/core/math/fixed_sum.hpp"
#include "kreco/vertices/kernels/track_line.hpp"

namespace kreco::vertices {

inline constexpr int window_slots = sum_overrun;
inline constexpr int window_packs = window_slots / lane_count;

/// Sums that are yet to be taken. terms(first) gives an Array of Floats for the pack at `first`.
template <class Terms>
struct WindowSums {
  using Packs = std::invoke_result_t<Terms, int>;
  static constexpr int count = Packs::size();
  using Totals = Array<float, count>;

  Window window;
  Terms terms;

  [[nodiscard]] KRECO_INLINE Totals take() const {
    Array<Packs, window_packs> slots{};
    int base = window.begin;
    for (; base + window_slots <= window.end; base += window_slots) {
      KRECO_UNROLL
      for (int pack = 0; pack < window_packs; ++pack) add(slots[pack], terms(base + pack * lane_count));
    }
    KRECO_UNROLL
    for (int pack = 0; pack < window_packs; ++pack) {
      if (base + pack * lane_count < window.end) add(slots[pack], terms_inside(base + pack * lane_count));
    }
    return fold_slots([&](int sum, int pack) { return slots[pack][sum]; });
  }

  /// One pack of the slots, into `slots`, which has room for all of them.
  KRECO_INLINE void take_part(int pack, float* slots) const {
    Packs part{};
    for (int first = window.begin + pack * lane_count; first < window.end; first += window_slots) {
      add(part, terms_inside(first));
    }
    KRECO_UNROLL
    for (int sum = 0; sum < count; ++sum) store(slots + sum * window_slots + pack * lane_count, part[sum]);
  }

  static KRECO_INLINE Totals join_parts(const float* slots) {
    return fold_slots([&](int sum, int pack) { return load(slots + sum * window_slots + pack * lane_count); });
  }

 private:
  [[nodiscard]] KRECO_INLINE Packs terms_inside(int first) const {
    Packs values = terms(first);
    const Mask inside = lane_numbers() < window.end - first;
    KRECO_UNROLL
    for (int sum = 0; sum < count; ++sum) values[sum] = where(inside, values[sum]);
    return values;
  }

  static KRECO_INLINE void add(Packs& slots, const Packs& values) {
    KRECO_UNROLL
    for (int sum = 0; sum < count; ++sum) slots[sum] += values[sum];
  }

  template <class Slots>
  static KRECO_INLINE Totals fold_slots(const Slots& slots) {
    Totals totals;
    KRECO_UNROLL
    for (int sum = 0; sum < count; ++sum) {
      Array<Floats, window_packs> packs;
      KRECO_UNROLL
      for (int pack = 0; pack < window_packs; ++pack) packs[pack] = slots(sum, pack);
      totals[sum] = fold_packs(packs);
    }
    return totals;
  }
};

/// Divides among a team the sums of windows that hold at most `capacity` places.
class WindowSummer {
 public:
  KRECO_INLINE WindowSummer(Arena& arena, int capacity)
      : wide_(arena.take<int>(capacity)), slots_(arena.take<float>(capacity)), capacity_(capacity) {}

  /// Calls use(item, totals) once for each item, with the totals of the WindowSums that sums_of(item) gives. A narrow
  /// window is one thread's, and a wide one has a thread for each pack of slots. `use` must not change any sums_of.
  template <class SumsOf, class Use>
  KRECO_INLINE void sum_each(const Team& team, int items, const SumsOf& sums_of, const Use& use) const {
    using Sums = std::invoke_result_t<SumsOf, int>;
    const auto is_wide = [&](Window window) { return !is_solo(team) && window.end - window.begin > widest_alone; };
    const bool has_wide = for_each_any(team, items, [&](int item) {
      const Sums sums = sums_of(item);
      if (is_wide(sums.window)) return true;
      use(item, sums.take());
      return false;
    });
    if (!has_wide) return;

    const int wide = compact(team, items, wide_, [&](int item) { return is_wide(sums_of(item).window); });
    constexpr int room = Sums::count * window_slots;
    static_assert(room <= widest_alone, "a wide window must imply room for its slots");
    for (int done = 0; done < wide; done += capacity_ / room) {
      const int batch = min(wide - done, capacity_ / room);
      for_each(team, batch * window_packs, [&](int part) {
        const int k = part / window_packs;
        sums_of(wide_[done + k]).take_part(part % window_packs, slots_ + k * room);
      });
      for_each(team, batch, [&](int k) { use(wide_[done + k], Sums::join_parts(slots_ + k * room)); });
    }
  }

 private:
  static constexpr int widest_alone = 256;

  int* wide_;
  float* slots_;
  int capacity_;
};

}  // namespace kreco::vertices
