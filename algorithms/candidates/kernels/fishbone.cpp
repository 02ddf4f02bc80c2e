// From triplets to the graph of their doublets, without those that the fishbone kills. A team takes an event.

#include "kreco/candidates/kernels/doublets.hpp"

namespace kreco::candidates {
namespace {

struct Linker {
  const Team& team;
  Event event;
  Graph graph;
  const Triplet* triplets;
  int count;
  /// Each triplet's two doublets.
  int* doublet_of = graph.work;
  /// Four numbers a triplet, where the next kernel will count paths.
  int* table = reinterpret_cast<int*>(graph.paths);
  /// By doublet, until list_edges() replaces it with the rank.
  int* outer_site = graph.outer_rank;

  [[nodiscard]] KRECO_INLINE int number_doublets() const {
    return DoubletNumbering{team, graph, event.hits, triplets, count, table, outer_site, doublet_of}.number();
  }

  /// Of two doublets into one hit that are nearly parallel, the longer is killed. Unit vectors find the few pairs of
  /// doublets that need the exact test.
  KRECO_INLINE void fishbone(int doublets, float cos2) const {
    // These arrays are free for now, and hold the bits of floats.
    const Array<int*, 3> unit{graph.down, table, graph.first_edge};
    measure_directions(doublets, unit);
    // The exact test rounds by at most 15 x 2^-24, and so does this one.
    const float least_cos = sqrt(max(cos2 - 1.5e-6f, 0.0f)) - 1.2e-6f;
    // Each lane meets the later doublets into its hit, one step at a time.
    for_each_pack(team, doublets, [&](int first) {
      const auto along = [&](int axis, int step) { return from_bits(load(unit[axis] + first + step)); };
      const Array<Floats, 3> own{along(0, 0), along(1, 0), along(2, 0)};
      const Ints steps = gather([&](int lane) {
        return graph.first_doublet[outer_site[min(first + lane, doublets - 1)] + 1] - (first + lane);
      });
      for (int step = 1; any(steps > step); ++step) {
        const unsigned lanes = lane_bits(steps > step);
        const Floats cos = fma(own[0], along(0, step), fma(own[1], along(1, step), own[2] * along(2, step)));
        for (unsigned near = lanes & ~lane_bits(abs(cos) < least_cos); near != 0; near &= near - 1) {
          kill_longer(first + lowest_bit(near), first + lowest_bit(near) + step, cos2);
        }
      }
    });
  }

  /// A doublet that is so short that the exact test may underflow gets NaN, and so always takes that test.
  KRECO_INLINE void measure_directions(int doublets, const Array<int*, 3>& unit) const {
    for_each_pack(team, doublets, [&](int pack) {
      const auto rows_of = [&](const int* sites) {
        return LaneRows<4>(
            [&](int lane) { return event.sites.rows[sites[min(pack + lane, doublets - 1)]].row.data(); });
      };
      const LaneRows<4> inner = rows_of(graph.inner_site);
      const LaneRows<4> outer = rows_of(outer_site);
      const Array<Floats, 3> step{inner[Site::x] - outer[Site::x], inner[Site::y] - outer[Site::y],
                                  inner[Site::z] - outer[Site::z]};
      const Floats length2 = square(step[0]) + square(step[1]) + square(step[2]);
      const Floats scale = select(length2 > 1e-12f, 1.0f / sqrt(length2), Kokkos::Experimental::quiet_NaN_v<float>);
      for (int axis = 0; axis < 3; ++axis) store(unit[axis] + pack, bits_of(step[axis] * scale));
    });
  }

  KRECO_INLINE void kill_longer(int one, int other, float cos2) const {
    const Site& outer = event.sites.rows[outer_site[one]];
    const Site& a = event.sites.rows[graph.inner_site[one]];
    const Site& b = event.sites.rows[graph.inner_site[other]];
    const auto dot = [&](const Site& left, const Site& right) {
      const auto term = [&](int axis) {
        return (left.row[axis] - outer.row[axis]) * (right.row[axis] - outer.row[axis]);
      };
      return term(Site::x) + term(Site::y) + term(Site::z);
    };
    const float aa = dot(a, a);
    const float bb = dot(b, b);
    if (a.module() == b.module() || square(dot(a, b)) < cos2 * (aa * bb)) return;
    graph.up[aa < bb || (aa == bb && a.rank() < b.rank()) ? other : one] = Graph::killed;
  }

  KRECO_INLINE void list_edges(int doublets) const {
    for_each(team, doublets, [&](int doublet) { graph.outer_rank[doublet] = event.sites.rank[outer_site[doublet]]; });
    int* const live = graph.paths_before;
    const int edges = compact(
        team, count, live, [&](int n) { return (graph.up[doublet_of[2 * n]] | graph.up[doublet_of[2 * n + 1]]) >= 0; });
    int* const keys = table;
    int* const targets = table + edges;
    deal_into_groups(
        team, edges, doublets, graph.first_edge, [&](int edge) { return doublet_of[2 * live[edge]]; },
        [&](int edge, int slot) {
          graph.from[slot] = doublet_of[2 * live[edge]];
          targets[slot] = doublet_of[2 * live[edge] + 1];
          keys[slot] = event.sites.rank[triplets[live[edge]].sites[2]];
        });
    for_each(team, edges, [&](int slot) {
      const int* const own = graph.first_edge + graph.from[slot];
      graph.to[own[0] + count_below(keys + own[0], own[1] - own[0], keys[slot])] = targets[slot];
    });
  }
};

struct LinkDoublets {
  using Bounds = Kokkos::LaunchBounds<512>;

  Batch batch;
  bool fishbone;
  float fishbone_cos2;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& /*memory*/) const {
    const Event event = batch.event(team.league_rank());
    if (event.state->skipped) return;
    const Linker linker{team, event, Graph::of(batch, event), batch.triplets + event.state->first_triplet,
                        event.state->triplets};
    const int doublets = linker.number_doublets();
    if (fishbone) linker.fishbone(doublets, fishbone_cos2);
    linker.list_edges(doublets);
  }
};

}  // namespace

void link_doublets(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Parameters& parameters) {
  kernel.launch<NoSpace>(exec, batch.events(), LinkDoublets{batch, parameters.fishbone, parameters.fishbone_cos2});
}

}  // namespace kreco::candidates
