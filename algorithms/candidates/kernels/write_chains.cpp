// Writes the candidates in the order of their hits' ids, and copies those hits. A team takes an event.
//
// Only the roots are sorted. A doublet's edges are in order already, so the counts of paths lead from a root straight
// to its n-th candidate.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/graph.hpp"
#include "kreco/core/teams/segments.hpp"

namespace kreco::candidates {
namespace {

struct WriteChains {
  using Bounds = Kokkos::LaunchBounds<512>;

  Batch batch;
  Hits hits;
  Rows total;
  Links links;
  UsedHits used;
  int* skipped;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& /*memory*/) const {
    const int number = team.league_rank();
    const bool is_beyond = number == batch.events();
    if (team.team_rank() == 0) {
      const Rows first = is_beyond ? total : batch.states[number].first;
      links.events(number) = first.links;
      used.events(number) = first.hits;
      skipped[number] = first.skipped;
    }
    if (is_beyond || batch.states[number].skipped) return;
    const Event event = batch.event(number);
    const Graph graph = Graph::of(batch, event);
    write_links(team, event, graph);
    copy_hits(team, event, graph);
  }

  KRECO_INLINE void write_links(const Team& team, const Event& event, const Graph& graph) const {
    const int roots = event.state->roots;
    // The counting has left these arrays free.
    int* const first_track = graph.up;
    int* const first_link = graph.work;
    const int count = place_roots(team, event, graph, first_track, first_link);

    // The roots go in the graph's own order, in which neighbours lead to the same edges.
    const int begin = event.state->first.links;
    int* const track = links.track.data() + begin;
    int* const order = links.order.data() + begin;
    int* const hit = links.hit.data() + begin;
    const auto far_apart = [&](int n) {
      const int next = graph.to[graph.first_edge[graph.roots[n]]];
      return addresses(track + first_link[n], order + first_link[n], hit + first_link[n], graph.outer_rank + next,
                       graph.first_edge + next);
    };
    for_each_scattered(team, roots, far_apart, [&](int n) {
      const int root = graph.roots[n];
      const int length = graph.down[root] + 1;
      const Array<int, 2> ranks{event.sites.rank[graph.inner_site[root]], graph.outer_rank[root]};
      const int own_track = first_track[n];
      int link = first_link[n];
      for (int path = 0, end = static_cast<int>(graph.paths[root]); path < end; ++path) {
        const auto write = [&](int place, int rank) {
          track[link] = own_track + path;
          order[link] = place;
          hit[link++] = rank;
        };
        write(0, ranks[0]);
        write(1, ranks[1]);
        for (int place = 2, doublet = root, rest = path; place < length; ++place) {
          doublet = follow(graph, doublet, rest);
          write(place, graph.outer_rank[doublet]);
        }
      }
    });
    for_each(team, count, [=, ids = hits.hit.data() + event.first_row, shared = links.shared.data() + begin](int link) {
      const int rank = hit[link];
      hit[link] = ids[event.rows_by_rank[rank]];
      shared[link] = static_cast<int>(graph.uses[rank] > 1);
    });
  }

  /// Gives each root the numbers of its first candidate and link. Returns the number of all links.
  static KRECO_INLINE int place_roots(const Team& team, const Event& event, const Graph& graph, int* first_track,
                                      int* first_link) {
    const int roots = event.state->roots;
    int* const position_of = graph.from;
    sort_in_groups(
        team, roots, event.hits, {graph.first_doublet, graph.work, graph.work + roots},
        [&](int n) { return event.sites.rank[graph.inner_site[graph.roots[n]]]; },
        [&](int n) { return graph.outer_rank[graph.roots[n]]; },
        [&](int n, int position) { position_of[n] = position; });
    int* const sorted = graph.work + roots;
    const auto sum_in_order = [&](int* sums, const auto& term_of) {
      for_each(team, roots, [&](int n) { sorted[position_of[n]] = term_of(graph.roots[n]); });
      const int sum = exclusive_sums(team, roots, sorted, [=](int position) { return sorted[position]; });
      for_each(team, roots, [&](int n) { sums[n] = sorted[position_of[n]]; });
      return sum;
    };
    sum_in_order(first_track, [&](int root) { return static_cast<int>(graph.paths[root]); });
    return sum_in_order(first_link,
                        [&](int root) { return static_cast<int>(graph.paths[root]) * (graph.down[root] + 1); });
  }

  /// Takes the edge that holds a doublet's n-th path, and leaves in `path` its number among those of the next doublet.
  static KRECO_INLINE int follow(const Graph& graph, int doublet, int& path) {
    const int first = graph.first_edge[doublet];
    const int edge = first + partition_point(graph.first_edge[doublet + 1] - first - 1,
                                             [&](int n) { return graph.paths_before[first + n + 1] <= path; });
    path -= graph.paths_before[edge];
    return graph.to[edge];
  }

  KRECO_INLINE void copy_hits(const Team& team, const Event& event, const Graph& graph) const {
    const int count = event.state->used_hits;
    const int first = event.state->first.hits;
    int* const rows = graph.used;
    for_each(team, count, [&](int n) { rows[n] = event.first_row + event.rows_by_rank[rows[n]]; });
    const auto copy = [&](const auto& source, const auto& target) {
      if (source.extent(0) == 0) return;
      for_each(team, count, [=, from = source.data(), to = target.data() + first](int n) { to[n] = from[rows[n]]; });
    };
    copy(hits.hit, used.hit);
    copy(hits.x, used.x);
    copy(hits.y, used.y);
    copy(hits.z, used.z);
    copy(hits.module, used.module);
    copy(hits.var_u, used.var_u);
    copy(hits.var_v, used.var_v);
    if (hits.cov.extent(0) == 0) return;
    for_each(team, count, [&](int n) {
      for (int entry = 0; entry < 6; ++entry) used.cov(first + n, entry) = hits.cov(rows[n], entry);
    });
  }
};

}  // namespace

void write_chains(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Hits& hits, const Rows& total,
                  const Candidates& found) {
  // One more team writes the ends of the offsets.
  kernel.launch<NoScratch>(exec, batch.events() + 1,
                           WriteChains{batch, hits, total, found.links, found.hits, found.skipped.data()});
}

}  // namespace kreco::candidates
