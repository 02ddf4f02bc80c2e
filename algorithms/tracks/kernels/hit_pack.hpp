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

KRECO_INLINE Floats gather_rows(const View<const float*>& column, const PerLane<std::size_t>& rows) {
  return gather([&](int lane) { return column.data()[rows[lane]]; });
}

KRECO_INLINE HitCovariance gather_covariance(const FitBatch& batch, const PerLane<std::size_t>& rows) {
  const Hits& hits = batch.hits;
  if (hits.cov.extent(0) > 0) {
    const auto row_of = [&](int lane) { return hits.cov.data() + 6 * rows[lane]; };
    const LaneRows<4> head(row_of);
    const LaneRows<4> tail([&](int lane) { return row_of(lane) + 2; });
    return {head[0], head[1], tail[0], tail[1], tail[2], tail[3]};
  }
  const Floats var_u = gather_rows(hits.var_u, rows);
  const Floats var_v = gather_rows(hits.var_v, rows);
  const LaneRows<8> frame([&](int lane) { return batch.frames[batch.frame_of_hit[rows[lane]]].axes.data(); });
  const auto entry = [&](int i, int j) { return fma(var_u * frame[i], frame[j], var_v * frame[4 + i] * frame[4 + j]); };
  return {entry(0, 0), entry(0, 1), entry(0, 2), entry(1, 1), entry(1, 2), entry(2, 2)};
}

/// The hits of the tracks in these rows of the result.
template <int N>
KRECO_STEP HitPack<N> gather_hits(const FitBatch& batch, const Array<float, 3>& beam_spot, const PerLane<int>& tracks) {
  Array<PerLane<std::size_t>, N> rows;
  for (int lane = 0; lane < lane_count; ++lane) {
    const int* const links = batch.hit_rows + batch.bins.first_links[tracks[lane]];
    KRECO_UNROLL
    for (int hit = 0; hit < N; ++hit) rows[hit][lane] = links[link_of<N>(hit, batch.tracks.n_hits(tracks[lane]))];
  }
  HitPack<N> pack;
  pack.usable = Mask(true);
  KRECO_UNROLL_ON_DEVICE
  for (int hit = 0; hit < N; ++hit) {
    const Floats x = gather_rows(batch.hits.x, rows[hit]);
    const Floats y = gather_rows(batch.hits.y, rows[hit]);
    const Floats z = gather_rows(batch.hits.z, rows[hit]);
    const auto [xx, xy, xz, yy, yz, zz] = pack.covariance[hit] = gather_covariance(batch, rows[hit]);
    pack.usable = pack.usable && xx + yy + zz > taint(x, y, z, xx, xy, xz, yy, yz, zz) && min(xx, min(yy, zz)) >= 0.0f;
    pack.offset[hit] = {x, y};
    pack.rise[hit] = z;
  }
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
