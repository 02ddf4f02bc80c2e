// Sorts an event's hits by layer and azimuth, so that a hit's partners on a layer are adjacent. A team takes an event.

#include "kreco/candidates/kernels/azimuth.hpp"
#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/keys.hpp"
#include "kreco/core/math/segmented_sort.hpp"

namespace kreco::candidates {
namespace {

/// By row.
struct HitSpace {
  float* r;
  int* phi;
  int* bin;
  SortSpace sort;

  KRECO_INLINE HitSpace(Arena& arena, int hits)
      : r(arena.take<float>(hits, lane_count)),
        phi(arena.take<int>(hits, lane_count)),
        bin(arena.take<int>(hits)),
        sort(arena, hits) {}
};

struct SortHits {
  using Bounds = Kokkos::LaunchBounds<512>;

  Batch batch;
  Balance balance;
  Hits hits;
  Detector detector;
  int triplets_per_hit;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const Event event = batch.event(balance.segment(team));
    const auto space = memory.carve<HitSpace>(event.first_row, event.hits);
    if (team.team_rank() == 0) {
      EventState state{};
      state.hits = event.hits;
      state.unknown_module_row = state.repeated_hit_row = no_row;
      state.triplet_room =
          static_cast<int>(Kokkos::min(std::int64_t{triplets_per_hit} * event.hits, std::int64_t{no_row}));
      state.first_triplet = static_cast<std::size_t>(triplets_per_hit) * event.first_row;
      *event.state = state;
    }
    barrier(team);
    rank_by_id(team, event, space);
    locate(team, event, space);
    count_bins(team, event, space);
    fill_sites(team, event, space);
    fill_columns(team, event);
  }

  KRECO_INLINE void rank_by_id(const Team& team, const Event& event, const HitSpace& space) const {
    const int* const ids = hits.hit.data() + event.first_row;
    int* const rows = event.rows_by_rank;
    const int neighbours = max(event.hits - 1, 0);
    if (!for_each_any(team, neighbours, [=](int row) { return ids[row] >= ids[row + 1]; })) {
      for_each(team, event.hits, [=](int row) { rows[row] = row; });
      return;
    }
    float* const rough_ids = space.r;
    for_each(team, event.hits, [=](int row) { rough_ids[row] = to_float(ids[row]); });
    sort_by_value(team, rough_ids, event.hits, space.sort, rows,
                  [=](int a, int b) { return ids[a] == ids[b] ? a < b : ids[a] < ids[b]; });
    barrier(team);
    for_each(team, neighbours, [&](int rank) {
      if (ids[rows[rank]] != ids[rows[rank + 1]]) return;
      lower_to(team, event.state->repeated_hit_row, event.first_row + rows[rank + 1]);
    });
  }

  /// A hit that is out of range gets a negative azimuth.
  KRECO_INLINE void locate(const Team& team, const Event& event, const HitSpace& space) const {
    for_each_pack(team, event.hits, [&](int first) {
      const auto coordinate = [&](const View<const float*>& column, int axis) {
        return load_within(column.data() + event.first_row, first, event.hits) - detector.beam_spot(axis);
      };
      const Floats x = coordinate(hits.x, 0);
      const Floats y = coordinate(hits.y, 1);
      const Floats r = sqrt(x * x + y * y);
      const Mask in_range = is_in_range(r, coordinate(hits.z, 2));
      store(space.r + first, r);
      store(space.phi + first, select(in_range, azimuth(select(in_range, x, 1.0f), where(in_range, y)), Ints{-1}));
    });
  }

  KRECO_INLINE void count_bins(const Team& team, const Event& event, const HitSpace& space) const {
    const int* const modules = hits.module.data() + event.first_row;
    const Bins bins = event.bins;
    const int layers = batch.detector.layers;
    const int unusable = layers * bins.per_layer;
    int* const arrival = space.sort.first;
    fill(team, bins.starts, unusable + 2, 0);
    for_each(team, event.hits, [&](int row) {
      const int layer = detector.layer_of(modules[row]);
      int bin = layer * bins.per_layer + (space.phi[row] >> bins.shift);
      if (layer < 0 || layer == layers || space.phi[row] < 0) [[unlikely]] {
        if (layer == Detector::unknown_module) lower_to(team, event.state->unknown_module_row, event.first_row + row);
        bin = unusable;
      }
      space.bin[row] = bin;
      arrival[row] = add_to(team, bins.starts[bin], 1);
    });
    exclusive_sums(team, unusable + 2, bins.starts, [=](int bin) { return bins.starts[bin]; });
    if (team.team_rank() == 0) event.state->unusable_hits = event.hits - bins.starts[unusable];
  }

  KRECO_INLINE void fill_sites(const Team& team, const Event& event, const HitSpace& space) const {
    const bool has_sizes = hits.size_v.extent(0) > 0;
    const Sites sites = event.sites;
    const Array<float, 3> beam{detector.beam_spot(0), detector.beam_spot(1), detector.beam_spot(2)};
    for_each(team, event.hits, [&](int rank) {
      const int row = event.rows_by_rank[rank];
      const int source = event.first_row + row;
      const int site = event.bins.starts[space.bin[row]] + space.sort.first[row];
      const float given_size = has_sizes ? hits.size_v(source) : 0.0f;
      const float size =
          given_size > 0.0f && given_size < infinity ? given_size : Kokkos::Experimental::quiet_NaN_v<float>;
      const float z = hits.z(source) - beam[2];
      const float r = space.r[row];
      const float phi = to_float(space.phi[row]);
      sites.rows[site] = {{hits.x(source) - beam[0], hits.y(source) - beam[1], z, r, phi, size,
                           from_bits(hits.module(source)), from_bits(rank)}};
    });
  }

  /// No pack reaches beyond the event, where another team may be writing.
  KRECO_INLINE void fill_columns(const Team& team, const Event& event) const {
    const Sites sites = event.sites;
    const float z0_max = batch.detector.z0_max;
    const int whole = event.hits / lane_count * lane_count;
    const auto copy = [=](int first, const auto& row, const auto& put) {
      put(sites.r + first, row[Site::r]);
      put(sites.z + first, row[Site::z]);
      put(sites.phi + first, row[Site::phi]);
      put(sites.size + first, row[Site::size]);
      put(sites.z0_key + first, z0_key(row[Site::r], row[Site::z], z0_max));
      put(sites.rank + first, bits_of(row[Site::rank_bits]));
    };
    for_each_pack(team, whole, [=](int first) {
      const LaneRows<Site::fields> rows([=](int lane) { return sites.rows[first + lane].row.data(); });
      copy(first, rows, [](auto* place, auto pack) { store(place, pack); });
    });
    for_each(team, event.hits - whole, [=](int n) {
      copy(whole + n, sites.rows[whole + n].row, [](auto* place, auto value) { *place = value; });
    });
    // The bits of positive floats are in the order of their values, and integers vectorise.
    const int usable = event.bins.of_layer(batch.detector.layers)[0];
    if (usable == 0) return;
    const int greatest = extremes(team, usable, [=](int site) { return bits_of(sites.r[site]); }).max_val;
    if (team.team_rank() == 0) event.state->greatest_r = from_bits(greatest);
  }
};

}  // namespace

void sort_hits(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Hits& hits, const Detector& detector,
               int largest_event, int triplets_per_hit) {
  kernel.launch_on_segments<HitSpace>(exec, batch.events(), largest_event, hits.hit.extent_int(0),
                                      SortHits{batch, {exec, kernel, batch.offsets}, hits, detector, triplets_per_hit});
}

}  // namespace kreco::candidates
