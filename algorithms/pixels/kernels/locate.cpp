// From a cluster's sums to a hit, one to a lane. docs/pixels.md has the formulas.

#include "kreco/core/math/lane_records.hpp"
#include "kreco/core/math/lane_stores.hpp"
#include "kreco/pixels/kernels/steps.hpp"

namespace kreco::pixels {
namespace {

using ModuleAxes = ModuleAxisOf<Floats, Ints>;
using Strips = StripOf<Floats, Ints>;

/// A cluster as one axis sees it.
struct Projection {
  Ints size;
  Strips first;
  Strips last;
  Floats variance_by_size;

  /// `axis` is 0 for u and 1 for v. cluster_of(lane) is that lane of `cluster` in memory, from where a host gets an
  /// address sooner than from a register.
  template <class ClusterAt>
  KRECO_INLINE Projection(const Detector& detector, int axis, const ClusterOf<Floats, Ints>& cluster,
                          const ClusterAt& cluster_of)
      : size(cluster.strips[2 * axis + 1] - cluster.strips[2 * axis] + 1),
        first(load_records<StripOf>([&](int lane) { return &detector.strips(cluster_of(lane)->strips[2 * axis]); })),
        last(load_records<StripOf>([&](int lane) { return &detector.strips(cluster_of(lane)->strips[2 * axis + 1]); })),
        variance_by_size(gather([&](int lane) { return detector.variances(cluster_of(lane)->variances[axis]); })) {}

  /// CMS's generic estimator. The inner strips are crossed whole. What remains of the charge's width lies in the two
  /// end strips, and is divided between them as their charges are.
  [[nodiscard]] KRECO_INLINE Floats generic(const ModuleAxes& axis, Floats thickness_over_distance, Floats first_charge,
                                            Floats last_charge) const {
    const Floats middle = 0.5f * (axis.step * to_float(first.upper_edge + last.lower_edge) - axis.lorentz);
    const Floats expected = abs(thickness_over_distance * (axis.origin - middle) + axis.lorentz);
    const Ints end_steps = (first.upper_edge - first.lower_edge) + (last.upper_edge - last.lower_edge);
    const Mask is_plausible = size == 2 && expected <= axis.step * to_float(steps_per_pitch);
    const Floats width = select(is_plausible, expected, 0.5f * axis.step * to_float(end_steps));
    return fma(width, 0.5f * (last_charge - first_charge) / (last_charge + first_charge), middle);
  }

  [[nodiscard]] KRECO_INLINE Floats variance() const {
    const Floats inside = select(size == 1, first.single_variance, variance_by_size);
    return select(edge_variance() > 0.0f, edge_variance(), inside);
  }

  [[nodiscard]] KRECO_INLINE Ints signed_size() const { return select(edge_variance() < 0.0f, size, 0 - size); }

 private:
  [[nodiscard]] KRECO_INLINE Floats edge_variance() const { return max(first.edge_variance, last.edge_variance); }
};

KRECO_INLINE Floats centroid(const ModuleAxes& axis, Floats high_part, Floats low_part, Floats charge) {
  return 0.5f * (axis.step * ((high_part * to_float(1 << centroid_split) + low_part) / charge) - axis.lorentz);
}

struct LocateTile {
  Batch batch;
  Detector detector;
  Offsets events;
  Offsets tile_hits;
  Hits hits;

  // GCC would leave the lambdas out of line, and pass their packs through memory.
  __attribute__((flatten)) KOKKOS_INLINE_FUNCTION void operator()(const Team& team,
                                                                  const SegmentMemory& /*memory*/) const {
    const int number = team.league_rank();
    const int event = batch.event_of(number);
    const Tile tile = batch.tile(events, event, number);
    const int first_row = tile_hits(number);
    const int count = tile_hits(number + 1) - first_row;
    const int first_hit = first_row - tile_hits(batch.event_tiles(event));
    for_each_pack(team, count, [&](int done) {
      const Cluster* const clusters = batch.clusters + tile.first_cluster + done;
      // A constant count gives a whole pack constant addresses.
      if (count - done >= lane_count) [[likely]] {
        write_pack(clusters, lane_count, first_row + done, first_hit + done);
      } else {
        write_pack(clusters, count - done, first_row + done, first_hit + done);
      }
    });
    if (batch.links) write_links(team, tile, first_hit);
  }

  /// Lanes beyond the `count` clusters that are left repeat the last.
  KRECO_INLINE void write_pack(const Cluster* clusters, int count, int first_row, int first_hit) const {
    const auto cluster_of = [=](int lane) { return clusters + min(lane, count - 1); };
    const auto cluster = load_records<ClusterOf>(cluster_of);
    const auto module =
        load_records<PlacementOf>([&](int lane) { return &detector.placements(cluster_of(lane)->rank); });
    const auto write = [=](const auto& column, auto values) { store_first(column.data() + first_row, values, count); };

    const Projection rows(detector, 0, cluster, cluster_of);
    const Projection columns(detector, 1, cluster, cluster_of);
    const Moments<Floats>& moments = cluster.moments;
    const bool is_generic = batch.estimator == Estimator::generic;
    const Floats u = is_generic ? rows.generic(module.u, module.thickness_over_distance, moments[0], moments[1])
                                : centroid(module.u, moments[0], moments[1], cluster.charge);
    const Floats v = is_generic ? columns.generic(module.v, module.thickness_over_distance, moments[2], moments[3])
                                : centroid(module.v, moments[2], moments[3], cluster.charge);

    const auto global = [&](int k) {
      return module.centre[k] + fma(u, module.u.direction[k], v * module.v.direction[k]);
    };
    write(hits.var_u, rows.variance());
    write(hits.var_v, columns.variance());
    write(hits.size_u, rows.signed_size());
    write(hits.size_v, columns.signed_size());
    write(hits.x, global(0));
    write(hits.y, global(1));
    write(hits.z, global(2));
    write(hits.hit, lane_numbers() + first_hit);
    write(hits.module, gather([&](int lane) { return static_cast<int>(detector.ids(cluster_of(lane)->rank)); }));
    write(hits.charge, cluster.charge);
  }

  KRECO_INLINE void write_links(const Team& team, const Tile& tile, int first_hit) const {
    for_each_group(team, tile.runs, [&](int number, int first, int step) {
      const Run run = batch.runs[tile.first_run + number];
      for (int k = first; k < run.rows; k += step) {
        const int hit = batch.place_hit[run.place + k];
        hits.pixel_hit(run.first_row + k) = hit < 0 ? -1 : first_hit + hit;
      }
    });
  }
};

}  // namespace

void locate(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Detector& detector, const Offsets& events,
            const Offsets& tile_hits, const Hits& hits) {
  const Offsets event_tiles = batch.event_tiles;
  const View<int*> event_hits = hits.events;
  Kokkos::parallel_for(
      "kreco::pixels::event_offsets", Range(exec, 0, events.extent_int(0)),
      KOKKOS_LAMBDA(int event) { event_hits(event) = tile_hits(event_tiles(event)); });
  kernel.launch<NoSpace>(exec, tile_hits.extent_int(0) - 1, LocateTile{batch, detector, events, tile_hits, hits});
}

}  // namespace kreco::pixels
