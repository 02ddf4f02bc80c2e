// From triplets to the graph of their doublets, without those that the fishbone kills. A team takes an event.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/graph.hpp"

namespace kreco::candidates {
namespace {

constexpr int vacant = -1;

struct Linker {
  const Team& team;
  Event event;
  Graph graph;
  const Triplet* triplets;
  int count;
  // Each triplet's two doublets.
  int* first = graph.work;
  int* second = graph.work + count;
  /// Four numbers a triplet, where the next kernel will count paths.
  int* table = reinterpret_cast<int*>(graph.paths);
  /// By doublet, until list_edges() replaces it with the rank.
  int* outer_site = graph.outer_rank;

  /// Each outer site has a hash table of its inner sites, and the slots in use are then numbered in order.
  /// Returns the number of doublets.
  [[nodiscard]] KRECO_INLINE int number_doublets() const {
    int* const first_slot = graph.first_doublet;
    fill(team, first_slot, event.hits + 1, 0);
    for_each(team, count, [&](int n) {
      add_to(team, first_slot[triplets[n].middle], 2);
      add_to(team, first_slot[triplets[n].outer], 2);
    });
    const int slots = exclusive_sums(team, event.hits + 1, first_slot, [=](int site) { return first_slot[site]; });
    fill(team, table, slots + 1, vacant);
    const auto outer_slot = [&](int n) { return addresses(table + home_slot(triplets[n].middle, triplets[n].outer)); };
    for_each_scattered(team, count, outer_slot, [&](int n) {
      const Triplet triplet = triplets[n];
      first[n] = insert(triplet.inner, triplet.middle);
      second[n] = insert(triplet.middle, triplet.outer);
    });
    const int doublets = lay_out(
        team, slots + 1, [&](int slot) { return static_cast<int>(table[slot] != vacant); },
        [&](int slot, int doublet, int size) {
          // A lone thread spares itself the branch: the next doublet overwrites what a vacant slot leaves.
          if (is_solo(team) || size > 0) graph.inner_site[doublet] = table[slot];
          table[slot] = doublet;
        });
    for_each(team, event.hits + 1, [&](int site) { graph.first_doublet[site] = table[first_slot[site]]; });
    fill_outer_sites();
    fill(team, graph.up, doublets, 0);
    const auto second_slot = [&](int n) { return addresses(table + second[n]); };
    for_each_scattered(team, count, second_slot, [&](int n) {
      first[n] = table[first[n]];
      second[n] = table[second[n]];
      graph.up[first[n]] = triplets[n].starts;  // the triplets of one doublet all write the same
    });
    return doublets;
  }

  /// While `first_doublet` holds the tables' first slots.
  [[nodiscard]] KRECO_INLINE int home_slot(int inner, int outer) const {
    constexpr unsigned golden_ratio = 0x9e3779b9;
    const int begin = graph.first_doublet[outer];
    return begin +
           static_cast<int>(std::uint64_t{inner * golden_ratio} * (graph.first_doublet[outer + 1] - begin) >> 32);
  }

  /// Returns the doublet's slot.
  [[nodiscard]] KRECO_INLINE int insert(int inner, int outer) const {
    const int* const bounds = graph.first_doublet + outer;
    for (int slot = home_slot(inner, outer);; slot = slot + 1 == bounds[1] ? bounds[0] : slot + 1) {
      const int held = is_solo(team) ? table[slot] : Kokkos::atomic_compare_exchange(table + slot, int{vacant}, inner);
      // One comparison for "vacant or the same", since a host cannot predict which.
      if ((held | held >> 31) != (inner | held >> 31)) continue;
      if (is_solo(team)) table[slot] = inner;
      return slot;
    }
  }

  KRECO_INLINE void fill_outer_sites() const {
    for_each(team, event.hits, [&](int site) {
      int doublet = graph.first_doublet[site];
      const int end = graph.first_doublet[site + 1];
      if (is_solo(team)) {
        // Later sites overwrite what reaches beyond.
        do store(outer_site + doublet, Ints{site});
        while ((doublet += lane_count) < end);
      } else {
        for (; doublet < end; ++doublet) outer_site[doublet] = site;
      }
    });
  }

  /// Of two doublets into one hit that are nearly parallel, the longer is killed. Unit vectors find the few pairs of
  /// doublets that need the exact test.
  KRECO_INLINE void fishbone(int doublets, float cos2) const {
    // These arrays are free for now, and hold the bits of floats.
    const Array<int*, 3> unit{graph.down, table, graph.first_edge};
    measure_directions(doublets, unit);
    const float least_cos = sqrt(max(cos2 - 4e-6f, 0.0f)) - 2e-6f;
    for_each(team, doublets, [&](int own) {
      const Array<Floats, 3> direction{from_bits(unit[0][own]), from_bits(unit[1][own]), from_bits(unit[2][own])};
      const int end = graph.first_doublet[outer_site[own] + 1];
      int pack = own + 1;
      do {
        const auto other = [&](int axis) { return from_bits(load(unit[axis] + pack)); };
        const Floats cos = fma(direction[0], other(0), fma(direction[1], other(1), direction[2] * other(2)));
        unsigned near = ~lane_bits(abs(cos) < least_cos) & first_lanes(end - pack);
        for (; near != 0; near &= near - 1) kill_longer(own, pack + lowest_bit(near), cos2);
        pack += lane_count;
      } while (pack < end);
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
    const int edges =
        compact(team, count, live, [&](int n) { return (graph.up[first[n]] | graph.up[second[n]]) >= 0; });
    sort_in_groups(
        team, edges, doublets, {graph.first_edge, table, table + edges}, [&](int edge) { return first[live[edge]]; },
        [&](int edge) { return event.sites.rank[triplets[live[edge]].outer]; },
        [&](int edge, int position) {
          graph.from[position] = first[live[edge]];
          graph.to[position] = second[live[edge]];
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
  kernel.launch<NoScratch>(exec, batch.events(), LinkDoublets{batch, parameters.fishbone, parameters.fishbone_cos2});
}

}  // namespace kreco::candidates
