// From triplets to the graph of their doublets, without those that the fishbone kills. A team takes an event.

#include "kreco/candidates/kernels/doublets.hpp"

namespace kreco::candidates {
namespace {

/// A doublet's key holds the sizes of its unit vector's components, in ten bits each. Those of doublets that are
/// parallel enough for the fishbone differ by 3 at most.
class DirectionKeys {
 public:
  KRECO_INLINE explicit DirectionKeys(float cos2) {
    // The exact test rounds by at most 15 x 2^-24.
    const float least_cos = sqrt(max(cos2 - 1.5e-6f, 0.0f)) - 1.2e-6f;
    scale_ = min(2.9f / sqrt(2.0f - 2.0f * least_cos), 1000.0f);
  }

  [[nodiscard]] KRECO_INLINE Ints of(const Array<Floats, 3>& step, Floats length2) const {
    const Floats scale = scale_ / sqrt(length2);
    const auto field = [&](int axis) { return to_int(abs(step[axis]) * scale) << 10 * axis; };
    return field(0) + field(1) + field(2);
  }

  static KRECO_INLINE Mask are_near(Ints one, Ints other) {
    constexpr int ones = 1 + (1 << 10) + (1 << 20);
    return ((one + 3 * ones - other) & ~(7 * ones)) == 0;
  }

 private:
  float scale_;
};

struct Linker {
  static constexpr float tiny_length2 = 1e-12f;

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

  /// Of two doublets into one hit that are nearly parallel, the longer is killed. Their keys find the few pairs that
  /// need the exact test.
  KRECO_INLINE void fishbone(int doublets, float cos2) const {
    int* const keys = table;
    measure_directions(doublets, DirectionKeys(cos2), keys);
    // Each lane meets the later doublets into its hit, a few steps at a time.
    constexpr int stride = lane_count > 1 ? 4 : 1;
    for_each_pack(team, doublets, [&](int first) {
      const Ints own = load(keys + first);
      const Ints steps = gather([&](int lane) {
        return graph.first_doublet[outer_site[min(first + lane, doublets - 1)] + 1] - (first + lane);
      });
      for (int done = 1; any(steps > done); done += stride) {
        std::uint64_t near = 0;
        KRECO_UNROLL
        for (int n = 0; n < stride; ++n)
          near |= std::uint64_t{lane_bits(DirectionKeys::are_near(own, load(keys + first + done + n)))}
                  << n * lane_count;
        for (; near != 0; near &= near - 1) {
          const int bit = Kokkos::Experimental::countr_zero_builtin(near);
          const int one = first + bit % lane_count;
          const int other = one + done + bit / lane_count;
          if (other < doublets && outer_site[one] == outer_site[other]) kill_longer(one, other, cos2);
        }
      }
    });
  }

  KRECO_INLINE void measure_directions(int doublets, DirectionKeys directions, int* keys) const {
    const bool has_tiny = for_each_any(team, divide_up(doublets, lane_count), [&](int pack) {
      const int first = pack * lane_count;
      const auto rows_of = [&](const int* sites) {
        return LaneRows<4>(
            [&](int lane) { return event.sites.rows[sites[min(first + lane, doublets - 1)]].row.data(); });
      };
      const LaneRows<4> inner = rows_of(graph.inner_site);
      const LaneRows<4> outer = rows_of(outer_site);
      const Array<Floats, 3> step{inner[Site::x] - outer[Site::x], inner[Site::y] - outer[Site::y],
                                  inner[Site::z] - outer[Site::z]};
      const Floats length2 = square(step[0]) + square(step[1]) + square(step[2]);
      store(keys + first, directions.of(step, max(length2, Floats{tiny_length2})));
      return any(length2 < float{tiny_length2});
    });
    // The exact test may underflow for such a doublet, whatever its direction. Then all pairs take it.
    if (has_tiny) fill(team, keys, doublets, 0);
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
    const auto is_live = [up = graph.up](int from, int to) { return static_cast<int>((up[from] | up[to]) >= 0); };
    int* const next_edge = graph.first_edge + 1;
    fill(team, graph.first_edge, doublets + 1, 0);
    const auto far_up = [&](int n) { return addresses(graph.up + doublet_of[2 * n + 1]); };
    for_each_scattered(team, count, far_up, [&](int n) {
      add_to(team, next_edge[doublet_of[2 * n]], is_live(doublet_of[2 * n], doublet_of[2 * n + 1]));
    });
    const int edges = exclusive_sums(team, doublets, next_edge, [=](int doublet) { return next_edge[doublet]; });
    int* const keys = table;
    int* const targets = graph.paths_before;
    const auto far_ends = [&](int n) {
      return addresses(graph.up + doublet_of[2 * n + 1], graph.outer_rank + doublet_of[2 * n + 1]);
    };
    for_each_scattered(team, count, far_ends, [&](int n) {
      const int from = doublet_of[2 * n];
      const int to = doublet_of[2 * n + 1];
      const int live = is_live(from, to);
      // The others all go to the slot after the last.
      const int slot = edges + (add_to(team, next_edge[from], live) - edges) * live;
      graph.from[slot] = from;
      targets[slot] = to;
      keys[slot] = graph.outer_rank[to];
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
  Balance balance;
  bool fishbone;
  float fishbone_cos2;

  KOKKOS_FUNCTION void operator()(const Team& team, const SegmentMemory& /*memory*/) const {
    const Event event = batch.event(balance.segment(team));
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
  kernel.launch<NoSpace>(
      exec, batch.events(),
      LinkDoublets{batch, {exec, kernel, batch.offsets}, parameters.fishbone, parameters.fishbone_cos2});
}

}  // namespace kreco::candidates
