#pragma once

// One event's linked doublets as nodes, and its triplets as the edges between them.

#include "kreco/candidates/kernels/steps.hpp"

namespace kreco::candidates {

/// Each array has one entry more than the event has hits.
struct GraphHits {
  int* first_doublet;  ///< by site: of those that end there
  int* first_link;     ///< by rank: of the candidates that begin there
  int* uses;           ///< by rank: 0, 1, or some higher number if more candidates hold the hit
  int* used;           ///< lists the ranks that have a use

  KRECO_INLINE GraphHits(Arena& arena, int hits)
      : first_doublet(arena.take<int>(hits + 1)),
        first_link(arena.take<int>(hits + 1)),
        uses(arena.take<int>(hits + 1, lane_count)),
        used(arena.take<int>(hits + 1, lane_count)) {}
};

/// Doublets are numbered by their outer site, and edges by the doublet that they leave, so both run inside out by
/// layer. There is room for two doublets a triplet, but memory beyond those that exist is never touched.
struct GraphLinks {
  static constexpr int killed = -1;

  // By doublet.
  int* inner_site;
  int* outer_rank;
  int* up;               ///< the most doublets of a chain that ends here, or `killed`
  int* down;             ///< the most doublets of a sequence that begins here
  int* first_edge;       ///< and one more
  std::uint64_t* paths;  ///< the ways from here to the end of a candidate. It saturates

  int* roots;  ///< lists the doublets with which candidates begin
  int* work;   ///< two for each triplet, for one step at a time

  KRECO_INLINE GraphLinks(Arena& arena, int triplets)
      : inner_site(arena.take<int>(2 * triplets + 1)),
        outer_rank(arena.take<int>(2 * triplets, lane_count)),
        up(arena.take<int>(2 * triplets, lane_count)),
        down(arena.take<int>(2 * triplets, lane_count)),
        first_edge(arena.take<int>(2 * triplets + 1, lane_count)),
        paths(arena.take<std::uint64_t>(2 * triplets + lane_count)),
        roots(arena.take<int>(triplets + 1, lane_count)),
        work(arena.take<int>(2 * triplets, lane_count)) {}
};

/// They take the triplets' memory once the doublets are numbered. Those of one doublet go by the rising id of the hit
/// that they add.
struct GraphEdges {
  int* paths_before;  ///< over the doublet's earlier edges
  int* from;
  int* to;  ///< once paths are counted, an edge that no candidate can take leads back to `from`

  KRECO_INLINE GraphEdges(Triplet* triplets, int count)
      : paths_before(reinterpret_cast<int*>(triplets)), from(paths_before + count), to(from + count) {}
};

struct Graph : GraphHits, GraphLinks, GraphEdges {
  static KRECO_INLINE Graph of(const Batch& batch, const Event& event) {
    Arena arena(batch.graphs + event.state->graph_place);
    return {{arena, event.hits},
            {arena, event.state->triplets},
            {batch.triplets + event.state->first_triplet, event.state->triplets}};
  }

  static std::size_t bytes(int hits, int triplets) {
    const std::size_t bytes = Arena::measure<GraphHits>(hits) + Arena::measure<GraphLinks>(triplets);
    return divide_up(bytes, Arena::alignment) * Arena::alignment;
  }
};

}  // namespace kreco::candidates
