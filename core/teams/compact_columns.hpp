#pragma once

#include "kreco/core/math/lane_compress.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco {

/// A column of ints or floats, and where its kept values go. Both have a margin of one pack.
template <class T>
struct KeptColumn {
  const T* from;
  T* to;

  KRECO_INLINE void move_pack(int first, unsigned bits, int place) const {
    if constexpr (std::is_same_v<T, float>) {
      store(to + place, from_bits(compress(bits_of(load(from + first)), bits)));
    } else {
      store(to + place, compress(load(from + first), bits));
    }
  }
};

/// compact_packs that also copies the kept items' values in some columns.
template <class Keep, class... T>
KRECO_INLINE int compact_columns(const Team& team, int count, int* kept, Keep keep, KeptColumn<T>... columns) {
  if (!is_solo(team)) {
    const int total = compact_packs(team, count, kept, keep);
    for_each(team, total, [&](int k) { ((columns.to[k] = columns.from[kept[k]]), ...); });
    return total;
  }
  int total = 0;
  const auto append = [&](int first, Mask passing) {
    const unsigned bits = lane_bits(passing);
    store(kept + total, set_lanes(bits) + first);
    (columns.move_pack(first, bits, total), ...);
    total += count_lanes(passing);
  };
  int first = 0;
  for (; first + lane_count <= count; first += lane_count) append(first, keep(first));
  if (first < count) append(first, keep(first) && lane_numbers() < count - first);
  return total;
}

}  // namespace kreco
