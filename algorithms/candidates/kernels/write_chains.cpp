// Writes the candidates in the order of their hits' ids, and copies those hits. A team takes an event.
//
// Only the roots are sorted. A doublet's edges are in order already, so the counts of paths lead from a root straight
// to its n-th candidate.

#include "kreco/candidates/kernels/counting.hpp"
#include "kreco/candidates/kernels/graph.hpp"

namespace kreco::candidates {
namespace {

struct WriteChains {
  using Bounds = Kokkos::LaunchBounds<512>;

  Batch batch;
  Balance balance;
  Hits hits;
  Rows total;
  Links links;
  UsedHits used;
  int* skipped;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& /*memory*/) const {
    const int number = balance.segment(team);
    if (team.team_rank() == 0) {
      if (number == 0) write_offsets(batch.events(), total);
      if (number < batch.events()) write_offsets(number, batch.states[number].first);
    }
    if (number == batch.events() || batch.states[number].skipped) return;
    const Event event = batch.event(number);
    const Graph graph = Graph::of(batch, event);
    write_links(team, event, graph);
    copy_hits(team, event, graph);
  }

  KRECO_INLINE void write_offsets(int entry, const Rows& first) const {
    links.events(entry) = first.links;
    used.events(entry) = first.hits;
    skipped[entry] = first.skipped;
  }

  KRECO_INLINE void write_links(const Team& team, const Event& event, const Graph& graph) const {
    // The counting has left these arrays free.
    int* const first_ranks = graph.from;
    int* const root_links = graph.up;
    const int count = place_roots(team, event, graph, first_ranks, root_links);

    const int begin = event.state->first.links;
    int* const order = links.order.data() + begin;
    int* const hit = links.hit.data() + begin;
    const auto far_apart = [&](int n) { return addresses(order + root_links[n], hit + root_links[n]); };
    for_each_scattered(team, event.state->roots, far_apart, [&](int n) {
      const int root = graph.roots[n];
      const int length = graph.down[root] + 1;
      const Array<int, 2> ranks{first_ranks[n], graph.outer_rank[root]};
      int link = root_links[n];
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

  /// Gives each root the rank of its first hit, and the link where its candidates begin. Returns the number of all
  /// links.
  static KRECO_INLINE int place_roots(const Team& team, const Event& event, const Graph& graph, int* ranks,
                                      int* links) {
    const int roots = event.state->roots;
    const auto second_rank = [&](int n) { return graph.outer_rank[graph.roots[n]]; };
    const auto size_of = [&](int root) { return static_cast<int>(graph.paths[root]) * (graph.down[root] + 1); };
    int* const first_link = graph.first_link;
    fill(team, first_link, event.hits, 0);
    for_each(team, roots, [&](int n) {
      ranks[n] = event.sites.rank[graph.inner_site[graph.roots[n]]];
      add_to(team, first_link[ranks[n]], links[n] = size_of(graph.roots[n]));
    });
    const int count = exclusive_sums(team, event.hits, first_link, [=](int rank) { return first_link[rank]; });

    int* const starts = graph.first_doublet;
    int* const dealt = graph.work;
    if (is_solo(team)) {
      // Taken by their second hits, the roots of each first hit come in order.
      deal_into_groups(team, roots, event.hits, starts, second_rank, [=](int n, int slot) { dealt[slot] = n; });
      for (int slot = 0; slot < roots; ++slot) {
        const int n = dealt[slot];
        links[n] = add_to(team, first_link[ranks[n]], links[n]);
      }
      return count;
    }
    int* const sizes = dealt + roots;
    deal_into_groups(
        team, roots, event.hits, starts, [=](int n) { return ranks[n]; },
        [&](int n, int slot) {
          dealt[slot] = second_rank(n);
          sizes[slot] = links[n];
        });
    for_each(team, roots, [&](int n) {
      const int own = second_rank(n);
      int link = first_link[ranks[n]];
      for (int other = starts[ranks[n]]; other < starts[ranks[n] + 1]; ++other)
        link += select(dealt[other] < own, sizes[other], 0);
      links[n] = link;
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
  // Even a batch without events has the ends of its offsets.
  kernel.launch<NoSpace>(
      exec, max(batch.events(), 1),
      WriteChains{batch, {exec, kernel, batch.offsets}, hits, total, found.links, found.hits, found.skipped.data()});
}

}  // namespace kreco::candidates
