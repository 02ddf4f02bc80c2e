// Writes the candidates in the order of their hits' ids, and copies those hits. A team takes an event.
//
// Only the roots are sorted. A doublet's edges are in order already, so the counts of paths lead from a root straight
// to its n-th candidate.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/graph.hpp"

namespace kreco::candidates {
namespace {

/// The roots in the order in which they are walked, and where the candidates of each begin.
struct PlacedRoots {
  int* root;
  int* link;
};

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
    // The counting has left these arrays free.
    const PlacedRoots placed{graph.from, graph.up};
    const int count = place_roots(team, event, graph, placed);

    const int begin = event.state->first.links;
    int* const order = links.order.data() + begin;
    int* const hit = links.hit.data() + begin;
    const auto far_apart = [&](int n) {
      const int next = graph.to[graph.first_edge[placed.root[n]]];
      return addresses(order + placed.link[n], hit + placed.link[n], graph.outer_rank + next, graph.first_edge + next);
    };
    for_each_scattered(team, event.state->roots, far_apart, [&](int n) {
      const int root = placed.root[n];
      const int length = graph.down[root] + 1;
      const Array<int, 2> ranks{event.sites.rank[graph.inner_site[root]], graph.outer_rank[root]};
      int link = placed.link[n];
      for (int path = 0, end = static_cast<int>(graph.paths[root]); path < end; ++path) {
        const auto write = [&](int place, int rank) {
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

    int* const track = links.track.data() + begin;
    int* const shared = links.shared.data() + begin;
    const int* const ids = hits.hit.data() + event.first_row;
    lay_out(
        team, count, [=](int link) { return static_cast<int>(order[link] == 0); },
        [=, rows = event.rows_by_rank, uses = graph.uses](int link, int tracks_before, int begins_track) {
          const int rank = hit[link];
          track[link] = tracks_before + begins_track - 1;
          hit[link] = ids[rows[rank]];
          shared[link] = static_cast<int>(uses[rank] > 1);
        });
  }

  /// Returns the number of all links.
  static KRECO_INLINE int place_roots(const Team& team, const Event& event, const Graph& graph, PlacedRoots placed) {
    const int roots = event.state->roots;
    const auto inner_rank = [&](int root) { return event.sites.rank[graph.inner_site[root]]; };
    const auto links_of = [&](int root) { return static_cast<int>(graph.paths[root]) * (graph.down[root] + 1); };
    int* const first_link = graph.first_link;
    fill(team, first_link, event.hits, 0);
    for_each(team, roots,
             [&](int n) { add_to(team, first_link[inner_rank(graph.roots[n])], links_of(graph.roots[n])); });
    const int count = exclusive_sums(team, event.hits, first_link, [=](int rank) { return first_link[rank]; });

    int* const starts = graph.first_doublet;
    if (is_solo(team)) {
      // Taken by their outer hits, the roots of each inner hit come in order.
      deal_into_groups(
          team, roots, event.hits, starts, [&](int n) { return graph.outer_rank[graph.roots[n]]; },
          [&](int n, int slot) { placed.root[slot] = graph.roots[n]; });
      for (int n = 0; n < roots; ++n) {
        placed.link[n] = add_to(team, first_link[inner_rank(placed.root[n])], links_of(placed.root[n]));
      }
      return count;
    }
    int* const keys = graph.work;
    int* const sizes = graph.work + roots;
    deal_into_groups(
        team, roots, event.hits, starts, [&](int n) { return inner_rank(graph.roots[n]); },
        [&](int n, int slot) {
          const int root = placed.root[slot] = graph.roots[n];
          keys[slot] = graph.outer_rank[root];
          sizes[slot] = links_of(root);
        });
    for_each(team, roots, [&](int n) {
      const int rank = inner_rank(placed.root[n]);
      int link = first_link[rank];
      for (int other = starts[rank]; other < starts[rank + 1]; ++other)
        link += select(keys[other] < keys[n], sizes[other], 0);
      placed.link[n] = link;
    });
    return count;
  }

  /// Takes the edge that holds a doublet's n-th path, and leaves in `path` its number among those of the next doublet.
  static KRECO_INLINE int follow(const Graph& graph, int doublet, int& path) {
    int edge = graph.first_edge[doublet];
    int later = graph.first_edge[doublet + 1] - edge - 1;
    // Bisection, until one pack holds the edges that are left.
    for (; later > lane_count; later -= later / 2) edge += graph.paths_before[edge + later / 2] <= path ? later / 2 : 0;
    edge += count_below(graph.paths_before + edge + 1, later, path + 1);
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
  kernel.launch<NoSpace>(exec, batch.events() + 1,
                         WriteChains{batch, hits, total, found.links, found.hits, found.skipped.data()});
}

}  // namespace kreco::candidates
