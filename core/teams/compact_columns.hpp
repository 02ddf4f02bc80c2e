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
    store(to + place, compress(load(from + first), bits));
  }
};

/// compact_packs that also copies the kept items' values in some columns.
template <class Keep, class... T>
KRECO_INLINE int compact_columns(const Team& team, int count, int* kept, Keep keep, KeptColumn<T>... columns) {
  if (is_solo(team)) return compact_packs_alone(count, kept, keep, columns...);
  const int total = compact_packs(team, count, kept, keep);
  for_each(team, total, [&](int k) { ((columns.to[k] = columns.from[kept[k]]), ...); });
  return total;
}

}  // namespace kreco
