#pragma once

// The hits of a pack of tracks, gathered from the batch.

#include "kreco/tracks/kernels/circle.hpp"
#include "kreco/tracks/kernels/steps.hpp"

namespace kreco::tracks {

/// A value for each of a track's hits.
template <int N>
using Column = Array<Floats, std::size_t{N}>;

/// Keeps a hit's weight finite.
inline constexpr float least_variance = 1e-14f;

struct HitCovariance {
  Floats xx, xy, xz, yy, yz, zz;

  /// The xy block times a vector.
  KRECO_INLINE Vec operator*(Vec a) const { return {dot({xx, xy}, a), dot({xy, yy}, a)}; }

  [[nodiscard]] KRECO_INLINE Floats along(Vec direction) const {
    return max(dot(direction, *this * direction), least_variance);
  }
};

template <int N>
struct HitPack {
  Array<Vec, N> offset;  ///< from the first hit, which keeps more digits than a global position
  Column<N> rise;        ///< likewise in z
  Vec first;             ///< from the beam spot
  Floats first_z;
  Array<HitCovariance, N> covariance;
  Mask usable;

  [[nodiscard]] KRECO_INLINE Vec position(int hit) const { return first + offset[hit]; }
};

/// Which of a track's links is the fit's hit number `hit`. A long track gives evenly spread ones.
template <int N>
KRECO_INLINE int link_of(int hit, int links) {
  if constexpr (N < most_fitted_hits) return hit;
  return static_cast<int>((std::int64_t{2} * hit * (links - 1) + (N - 1)) / (2 * (N - 1)));
}

/// 0 if all values are finite, else NaN.
template <class... Values>
KRECO_INLINE Floats taint(Floats first, Values... others) {
  Floats sum = first * 0.0f;
  ((sum = fma(others, 0.0f, sum)), ...);
  return sum;
}

/// A hit for each lane, by its distance in bytes from the start of a column. From row numbers, GCC would keep those
/// distances as well, and run out of registers.
struct HitRows {
  PerLane<unsigned> bytes;

  /// A lane's row of a column that has `Width` entries of four bytes in each.
  template <std::size_t Width = 1, class T>
  [[nodiscard]] KRECO_INLINE const T* in(const T* column, int lane) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(column) + Width * bytes[lane]);
  }

  [[nodiscard]] KRECO_INLINE Floats of(const View<const float*>& column) const {
    return gather([&](int lane) { return *in(column.data(), lane); });
  }
};

/// The hits of the tracks in these rows of the result.
template <int N>
KRECO_INLINE Array<HitRows, N> find_hit_rows(const FitBatch& batch, const PerLane<int>& tracks) {
  Array<HitRows, N> rows;
  if constexpr (N == 4 && lane_count > 1) {  // the commonest tracks, whose links are one load
    const LaneRows<4> links([&](int lane) {
      return reinterpret_cast<const float*>(batch.hit_rows + batch.bins.first_links[tracks[lane]]);
    });
    for (int hit = 0; hit < N; ++hit) store(reinterpret_cast<int*>(rows[hit].bytes.data()), bits_of(links[hit]) << 2);
    return rows;
  }
  for (int lane = 0; lane < lane_count; ++lane) {
    const int* const links = batch.hit_rows + batch.bins.first_links[tracks[lane]];
    KRECO_UNROLL
    for (int hit = 0; hit < N; ++hit) {
      rows[hit].bytes[lane] = 4U * links[link_of<N>(hit, batch.tracks.n_hits(tracks[lane]))];
    }
  }
  return rows;
}

template <std::size_t N>
KRECO_INLINE void gather_covariances(const FitBatch& batch, const Array<HitRows, N>& rows,
                                     Array<HitCovariance, N>& covariances) {
  const Hits& hits = batch.hits;
  if (hits.cov.extent(0) > 0) {
    KRECO_UNROLL_ON_DEVICE
    for (int hit = 0; hit < int{N}; ++hit) {
      const auto row_of = [&](int lane) { return rows[hit].template in<6>(hits.cov.data(), lane); };
      const LaneRows<4> head(row_of);
      const LaneRows<4> tail([&](int lane) { return row_of(lane) + 2; });
      covariances[hit] = {head[0], head[1], tail[0], tail[1], tail[2], tail[3]};
    }
    return;
  }
  Column<N> var_u;
  Column<N> var_v;
  KRECO_UNROLL_ON_DEVICE
  for (int hit = 0; hit < int{N}; ++hit) {
    var_u[hit] = rows[hit].of(hits.var_u);
    var_v[hit] = rows[hit].of(hits.var_v);
  }
  KRECO_UNROLL_ON_DEVICE
  for (int hit = 0; hit < int{N}; ++hit) {
    const LaneRows<8> frame(
        [&](int lane) { return batch.frames[*rows[hit].in(batch.frame_of_hit, lane)].axes.data(); });
    const auto entry = [&](int i, int j) {
      return fma(var_u[hit] * frame[i], frame[j], var_v[hit] * frame[4 + i] * frame[4 + j]);
    };
    covariances[hit] = {entry(0, 0), entry(0, 1), entry(0, 2), entry(1, 1), entry(1, 2), entry(2, 2)};
  }
}

/// The loops are short, so that a host can overlap their turns.
template <int N>
KRECO_STEP HitPack<N> gather_hits(const FitBatch& batch, const Array<float, 3>& beam_spot,
                                  const Array<HitRows, std::size_t{N}>& rows) {
  HitPack<N> pack;
  KRECO_UNROLL_ON_DEVICE
  for (int hit = 0; hit < N; ++hit) {
    pack.offset[hit] = {rows[hit].of(batch.hits.x), rows[hit].of(batch.hits.y)};
    pack.rise[hit] = rows[hit].of(batch.hits.z);
  }
  gather_covariances(batch, rows, pack.covariance);

  Mask usable(true);
  KRECO_UNROLL
  for (int hit = 0; hit < N; ++hit) {
    const auto& [xx, xy, xz, yy, yz, zz] = pack.covariance[hit];
    const Floats zero_if_finite = taint(pack.offset[hit].x, pack.offset[hit].y, pack.rise[hit], xx, xy, xz, yy, yz, zz);
    usable = usable && xx + yy + zz > zero_if_finite && min(xx, min(yy, zz)) >= 0.0f;
  }
  pack.usable = usable;
  pack.first = pack.offset[0] - Vec{beam_spot[0], beam_spot[1]};
  pack.first_z = pack.rise[0] - beam_spot[2];
  KRECO_UNROLL
  for (int hit = N - 1; hit >= 0; --hit) {
    pack.offset[hit] = pack.offset[hit] - pack.offset[0];
    pack.rise[hit] = pack.rise[hit] - pack.rise[0];
  }
  return pack;
}

}  // namespace kreco::tracks
