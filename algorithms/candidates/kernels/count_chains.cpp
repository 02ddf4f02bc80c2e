// Finds the longest chains through each doublet, and counts the candidates. A team takes an event.
//
// An edge leads from one layer's doublets to a later layer's, so each count takes one pass over the layers.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/graph.hpp"

namespace kreco::candidates {
namespace {

KRECO_INLINE std::uint64_t saturating_sum(std::uint64_t a, std::uint64_t b) {
  return a + b < a ? ~std::uint64_t{0} : a + b;
}

KRECO_INLINE int at_most_two(std::uint64_t count) { return count < 2 ? static_cast<int>(count) : 2; }

struct ChainCounter {
  const Team& team;
  Event event;
  Graph graph;
  int layers;
  int doublets = graph.first_doublet[event.hits];

  /// Calls visit(edge) for the triplets whose middle hit is in this layer. It will read `arrays` where the edge leads.
  template <class Visit, class... Values>
  KRECO_INLINE void for_each_edge(int layer, const Visit& visit, const Values*... arrays) const {
    const int begin = graph.first_edge[graph.first_doublet[event.bins.of_layer(layer)[0]]];
    const int end = graph.first_edge[graph.first_doublet[event.bins.of_layer(layer + 1)[0]]];
    if (begin == end) return;
    for_each_scattered(
        team, end - begin, [&](int edge) { return addresses(arrays + graph.to[begin + edge]...); },
        [&](int edge) { visit(begin + edge); });
  }

  /// Whether a longest chain through the one doublet is also a longest through the other.
  [[nodiscard]] KRECO_INLINE bool continues(int from, int to) const {
    return ((graph.up[to] - graph.up[from] - 1) | (graph.down[from] - graph.down[to] - 1)) == 0;
  }

  KRECO_INLINE void measure_lengths() const {
    const auto pass_up = [&](int edge) {
      const int up = graph.up[graph.from[edge]];
      raise_to(team, graph.up[graph.to[edge]], up + static_cast<int>(up > 0));
    };
    for (int layer = 0; layer < layers; ++layer) for_each_edge(layer, pass_up, graph.up);
    fill(team, graph.down, doublets, 1);
    const auto pass_down = [&](int edge) {
      raise_to(team, graph.down[graph.from[edge]], graph.down[graph.to[edge]] + 1);
    };
    for (int layer = layers - 1; layer >= 0; --layer) for_each_edge(layer, pass_down, graph.down);
  }

  KRECO_INLINE void count_paths() const {
    for_each(team, doublets, [&](int doublet) { graph.paths[doublet] = graph.down[doublet] == 1 ? 1 : 0; });
    const auto add_edge = [&](int edge) {
      const int from = graph.from[edge];
      const int to = graph.to[edge];
      const int is_open = static_cast<int>(continues(from, to));
      // It is cut short only in an event that is never written.
      graph.paths_before[edge] = static_cast<int>(graph.paths[from]);
      graph.paths[from] = saturating_sum(graph.paths[from], graph.paths[to] * is_open);
      graph.to[edge] = from + (to - from) * is_open;
    };
    // In a team, the thread that has a doublet's first edge adds them all.
    const auto visit = [&](int edge) {
      if (is_solo(team)) {
        add_edge(edge);
      } else if (const int from = graph.from[edge]; edge == graph.first_edge[from]) {
        for (; edge < graph.first_edge[from + 1]; ++edge) add_edge(edge);
      }
    };
    for (int layer = layers - 1; layer >= 0; --layer) for_each_edge(layer, visit, graph.up, graph.down, graph.paths);
  }

  /// Returns their number. Some may have no path.
  [[nodiscard]] KRECO_INLINE int list_roots(int min_hits) const {
    return compact_packs(team, doublets, graph.roots, [=, up = graph.up, down = graph.down](int first) {
      return load(up + first) == 1 && load(down + first) > min_hits - 2;
    });
  }

  /// Returns the number of hits that have a use.
  [[nodiscard]] KRECO_INLINE int count_uses(int roots) const {
    int* const ways_in = graph.work;  // from a root: 0, 1, or more
    fill(team, ways_in, doublets, 0);
    fill(team, graph.uses, event.hits, 0);
    for_each(team, roots, [&](int number) {
      const int root = graph.roots[number];
      ways_in[root] = 1;
      add_to(team, graph.uses[event.sites.rank[graph.inner_site[root]]], at_most_two(graph.paths[root]));
      add_to(team, graph.uses[graph.outer_rank[root]], at_most_two(graph.paths[root]));
    });
    const auto pass_on = [&](int edge) {
      const int to = graph.to[edge];
      const int from = graph.from[edge];
      const int ways = min(ways_in[from], 2) * static_cast<int>(to != from);
      add_to(team, ways_in[to], ways);
      add_to(team, graph.uses[graph.outer_rank[to]], ways * at_most_two(graph.paths[to]));
    };
    for (int layer = 0; layer < layers; ++layer) for_each_edge(layer, pass_on, ways_in, graph.outer_rank, graph.paths);
    return compact_packs(team, event.hits, graph.used,
                         [uses = graph.uses](int first) { return load(uses + first) > 0; });
  }

  /// The halves of the counts are summed apart, so that neither sum can wrap.
  [[nodiscard]] KRECO_INLINE std::uint64_t count_candidates(int roots) const {
    const std::uint64_t low =
        sum_over(team, roots, [&](int number) { return graph.paths[graph.roots[number]] & 0xffffffff; });
    const std::uint64_t high =
        sum_over(team, roots, [&](int number) { return graph.paths[graph.roots[number]] >> 32; });
    return high >> 32 != 0 ? ~std::uint64_t{0} : saturating_sum(high << 32, low);
  }

  [[nodiscard]] KRECO_INLINE std::uint64_t count_links(int roots) const {
    return sum_over(team, roots, [&](int number) {
      const int root = graph.roots[number];
      return graph.paths[root] * (graph.down[root] + 1);
    });
  }
};

struct CountChains {
  using Bounds = Kokkos::LaunchBounds<512>;

  Batch batch;
  Balance balance;
  int min_hits;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& /*memory*/) const {
    const Event event = batch.event(balance.segment(team));
    if (event.state->skipped) return;
    const ChainCounter counter{team, event, Graph::of(batch, event), batch.detector.layers};
    counter.measure_lengths();
    counter.count_paths();
    const int roots = counter.list_roots(min_hits);
    const int used_hits = counter.count_uses(roots);
    const std::uint64_t candidates = counter.count_candidates(roots);
    const std::uint64_t links = counter.count_links(roots);
    if (team.team_rank() > 0) return;
    event.state->roots = roots;
    event.state->used_hits = used_hits;
    event.state->candidates = candidates;
    event.state->links = links;
  }
};

}  // namespace

void count_chains(const Exec& exec, TeamKernel& kernel, const Batch& batch, int min_hits) {
  kernel.launch<NoSpace>(exec, batch.events(), CountChains{batch, {exec, kernel, batch.offsets}, min_hits});
}

}  // namespace kreco::candidates
