#pragma once

// The hits of a pack of tracks, gathered from the batch.

#include "kreco/tracks/circle.hpp"
#include "kreco/tracks/steps.hpp"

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
  Array<Vec, N> offset;  ///< from the first hit: what a fit needs to the last bit must not be rounded at the origin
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

KRECO_INLINE HitCovariance gather_covariance(const FitBatch& batch, const PerLane<int>& rows) {
  const Hits& hits = batch.hits;
  if (hits.cov.extent(0) > 0) {
    const LaneRows<4> head([&](int lane) { return &hits.cov(rows[lane], 0); });
    const LaneRows<4> tail([&](int lane) { return &hits.cov(rows[lane], 2); });
    return {head[0], head[1], tail[0], tail[1], tail[2], tail[3]};
  }
  const LaneRows<8> frame([&](int lane) { return batch.frames[batch.joined.frames[rows[lane]]].data(); });
  const Floats var_u = gather([&](int lane) { return hits.var_u(rows[lane]); });
  const Floats var_v = gather([&](int lane) { return hits.var_v(rows[lane]); });
  const auto entry = [&](int i, int j) { return fma(var_u * frame[i], frame[j], var_v * frame[4 + i] * frame[4 + j]); };
  return {entry(0, 0), entry(0, 1), entry(0, 2), entry(1, 1), entry(1, 2), entry(2, 2)};
}

/// 0 if all values are finite, else NaN.
template <class... Values>
KRECO_INLINE Floats taint(Floats first, Values... others) {
  Floats sum = first * 0.0f;
  ((sum = fma(others, 0.0f, sum)), ...);
  return sum;
}

struct Position {
  Vec xy;
  Floats z;
  Mask usable;
};

KRECO_STEP Position gather_hit(const FitBatch& batch, const PerLane<int>& rows, HitCovariance& covariance) {
  const auto column = [&](const View<const float*>& values) { return gather([&](int lane) { return values(rows[lane]); }); };
  const Floats x = column(batch.hits.x);
  const Floats y = column(batch.hits.y);
  const Floats z = column(batch.hits.z);
  const auto [xx, xy, xz, yy, yz, zz] = covariance = gather_covariance(batch, rows);
  return {{x, y}, z, xx + yy + zz > taint(x, y, z, xx, xy, xz, yy, yz, zz) && min(xx, min(yy, zz)) >= 0.0f};
}

/// The hits of the tracks in these rows of the result.
template <int N>
KRECO_INLINE HitPack<N> gather_hits(const FitBatch& batch, const Array<float, 3>& beam_spot, const PerLane<int>& tracks) {
  Array<PerLane<int>, N> rows;
  for (int lane = 0; lane < lane_count; ++lane) {
    const int* const links = batch.joined.hit_rows + batch.bins.first_links[tracks[lane]];
    KRECO_UNROLL
    for (int hit = 0; hit < N; ++hit) rows[hit][lane] = links[link_of<N>(hit, batch.tracks.n_hits(tracks[lane]))];
  }
  HitPack<N> pack;
  const Position first = gather_hit(batch, rows[0], pack.covariance[0]);
  pack.first = first.xy - Vec{beam_spot[0], beam_spot[1]};
  pack.first_z = first.z - beam_spot[2];
  pack.offset[0] = {0.0f, 0.0f};
  pack.rise[0] = 0.0f;
  pack.usable = first.usable;
  KRECO_UNROLL
  for (int hit = 1; hit < N; ++hit) {
    const Position position = gather_hit(batch, rows[hit], pack.covariance[hit]);
    pack.offset[hit] = position.xy - first.xy;
    pack.rise[hit] = position.z - first.z;
    pack.usable = pack.usable && position.usable;
  }
  return pack;
}

}  // namespace kreco::tracks
