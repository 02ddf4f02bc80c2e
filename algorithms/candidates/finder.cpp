#include "kreco/candidates/finder.hpp"

#include <algorithm>
#include <limits>

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kreco/candidates/kernels/graph.hpp"
#include "kreco/candidates/kernels/steps.hpp"
#include "kreco/core/memory_advice.hpp"
#include "kreco/core/teams/column_checks.hpp"
#include "kreco/core/teams/segments.hpp"

namespace kreco::candidates {
namespace {

void check_shapes(const Hits& hits) {
  const std::size_t rows = hits.hit.size();
  if (!have_rows(rows, hits.x, hits.y, hits.z, hits.module) ||
      !have_rows_if_given(rows, hits.size_v, hits.var_u, hits.var_v, hits.cov)) {
    throw InputError("hits: the columns differ in their number of rows");
  }
  if (rows >= std::size_t{1} << 30) throw InputError("a batch must have fewer than 2^30 hits");
}

void check_shapes(const Candidates& found, const Hits& input, int links, int hits) {
  if (!have_rows(links, found.links.track, found.links.hit, found.links.order, found.links.shared)) {
    throw InputError("candidates: every column must have " + std::to_string(links) + " rows");
  }
  const auto follows = [=](const auto& copy, const auto& source) {
    return have_rows(source.extent(0) > 0 ? hits : 0, copy);
  };
  const UsedHits& used = found.hits;
  if (!have_rows(hits, used.hit, used.x, used.y, used.z, used.module) || !follows(used.var_u, input.var_u) ||
      !follows(used.var_v, input.var_v) || !follows(used.cov, input.cov)) {
    throw InputError("hits: every column that the input has must have " + std::to_string(hits) + " rows, and no other");
  }
}

void refuse_bad_hits(const Exec& exec, const Hits& hits, const EventState& state) {
  if (state.unknown_module_row < state.repeated_hit_row) {
    const int module = read_back(exec, hits.module.data() + state.unknown_module_row);
    throw RowError("hits", state.unknown_module_row, "module",
                   "module " + std::to_string(module) + " is not in the table modules");
  }
  if (state.repeated_hit_row != no_row) {
    const int hit = read_back(exec, hits.hit.data() + state.repeated_hit_row);
    throw RowError("hits", state.repeated_hit_row, "hit", "hit " + std::to_string(hit) + " is repeated in its event");
  }
}

[[noreturn]] void refuse_over_limit(int event, const std::string& what, std::uint64_t limit) {
  throw OverLimitError(event, "has more than " + std::to_string(limit) + " " + what +
                                  ". Raise candidates.combinations_max, or set candidates.over_limit to skip");
}

[[noreturn]] void refuse_unstorable(int event, const std::string& what) {
  throw OverLimitError(event, "brings more " + what +
                                  " than a batch can hold. Lower launch.batch_events, or lower "
                                  "candidates.combinations_max and set candidates.over_limit to skip");
}

/// For the buffers of which a dense event fills hundreds of megabytes.
template <class T>
T* take_large(const Exec& exec, Buffer<T>& buffer, std::size_t size) {
  T* const memory = buffer.take(exec, size).data();
  if (runs_on_host) prefer_huge_pages(memory, size * sizeof(T));
  return memory;
}

}  // namespace

struct DeviceConditions::Contents {
  Parameters parameters;
  Detector detector;
};

DeviceConditions::DeviceConditions(const Parameters& parameters, const Conditions& conditions) {
  check(parameters);
  check(conditions);
  contents_ = std::make_shared<const Contents>(Contents{parameters, Detector(parameters, conditions)});
}

struct Finder::Workspace {
  TeamKernel sort_kernel;
  TeamKernel triplet_kernel;
  TeamKernel fishbone_kernel;
  TeamKernel count_kernel;
  TeamKernel write_kernel;

  Buffer<Site> site_rows{"kreco::candidates::sites"};
  Buffer<float> site_columns{"kreco::candidates::site_columns"};
  Buffer<int> site_integers{"kreco::candidates::site_integers"};
  Buffer<int> bin_starts{"kreco::candidates::bin_starts"};
  Buffer<int> rows_by_rank{"kreco::candidates::rows_by_rank"};
  Buffer<Triplet> triplets{"kreco::candidates::triplets"};
  Buffer<std::byte> graphs{"kreco::candidates::graphs"};
  Buffer<EventState> device_states{"kreco::candidates::event_states"};
  std::vector<EventState> states;
  /// The first guess at a batch's triplets. It is enough for a central heavy-ion event, and a host pays only for the
  /// pages that it touches.
  std::size_t triplet_room = std::size_t{1} << 22;

  Buffer<int> offsets{"kreco::candidates::offsets"};
  Buffer<int> link_columns{"kreco::candidates::link_columns"};
  Buffer<int> hit_integers{"kreco::candidates::hit_integers"};
  Buffer<float> hit_reals{"kreco::candidates::hit_reals"};

  explicit Workspace(const LaunchSettings& launch)
      : sort_kernel("candidates", "sort_hits", launch, 512),
        triplet_kernel("candidates", "triplets", launch, 64),
        fishbone_kernel("candidates", "fishbone", launch, 512),
        count_kernel("candidates", "count_chains", launch, 512),
        write_kernel("candidates", "write_chains", launch, 512) {}

  Batch take_batch(const Exec& exec, const Hits& hits, const Detector& detector) {
    const std::size_t rows = hits.hit.size();
    const std::size_t events = hits.events.size() - 1;
    const std::size_t stride = rows + lane_count;
    float* const columns = site_columns.take(exec, 4 * stride).data();
    int* const integers = site_integers.take(exec, 2 * stride).data();
    states.resize(events);
    return {.offsets = hits.events,
            .detector = detector.layout(),
            .sites = {site_rows.take(exec, rows).data(), columns, columns + stride, columns + 2 * stride,
                      columns + 3 * stride, integers, integers + stride},
            .bin_starts = bin_starts.take(exec, Bins::entries_before(rows, events, detector.layout().layers)).data(),
            .rows_by_rank = rows_by_rank.take(exec, rows).data(),
            .states = device_states.take(exec, events).data()};
  }

  void fetch_states(const Exec& exec, const Batch& batch) {
    Kokkos::deep_copy(exec, HostView<EventState>(states.data(), states.size()),
                      View<EventState*>(batch.states, states.size()));
    exec.fence("kreco::candidates::event_states");
  }

  void send_states(const Exec& exec, const Batch& batch) {
    Kokkos::deep_copy(exec, View<EventState*>(batch.states, states.size()),
                      HostView<EventState>(states.data(), states.size()));
  }

  /// Searches with a guess at each event's room, and again with the counts if a guess was too low.
  void find_all_triplets(const Exec& exec, const Hits& hits, const Parameters& parameters, Batch& batch) {
    const int limit = static_cast<int>(std::min<std::uint64_t>(parameters.combinations_max, most_triplets));
    constexpr std::size_t dense_event = 40'000;
    const auto search = [&](std::size_t room) {
      // The events lie far apart in it, so that each of the sparse ones would pay for a huge page of its own.
      const bool is_dense = hits.hit.size() >= dense_event * states.size();
      batch.triplets =
          is_dense ? take_large(exec, triplets, room + lane_count) : triplets.take(exec, room + lane_count).data();
      find_triplets(exec, triplet_kernel, batch, hits.hit.extent_int(0), limit);
      fetch_states(exec, batch);
    };
    search(room_per_hit(hits) * hits.hit.size());
    bool all_fit = true;
    for (int event = 0; EventState & state : states) {
      refuse_bad_hits(exec, hits, state);
      state.skipped = state.triplets > limit;
      if (state.skipped && parameters.combinations_max > most_triplets) refuse_unstorable(event, "triplets");
      all_fit = all_fit && (state.skipped || state.triplets <= state.triplet_room);
      ++event;
    }
    if (all_fit) return;

    std::size_t total = 0;
    for (EventState& state : states) {
      if (state.skipped) continue;
      state.first_triplet = total;
      state.triplet_room = std::exchange(state.triplets, 0);
      total += state.triplet_room;
    }
    triplet_room = std::max(triplet_room, 2 * total);
    send_states(exec, batch);
    search(total);
  }

  [[nodiscard]] int room_per_hit(const Hits& hits) const {
    return static_cast<int>(std::clamp<std::size_t>(triplet_room / (hits.hit.size() + 1), 2, 256));
  }

  void place_graphs(const Exec& exec, Batch& batch) {
    std::size_t bytes = 0;
    for (EventState& state : states) {
      state.graph_place = bytes;
      if (!state.skipped) bytes += Graph::bytes(state.hits, state.triplets);
    }
    batch.graphs = take_large(exec, graphs, bytes);
    send_states(exec, batch);
  }

  /// Gives each event its rows of the results, and returns the numbers of all.
  Rows place_results(const Parameters& parameters) {
    constexpr std::uint64_t most_rows = std::numeric_limits<int>::max();
    Rows total{};
    for (int event = 0; EventState & state : states) {
      const char* const excess = state.skipped ? "triplets" : "candidates";
      state.skipped = state.skipped || state.candidates > parameters.combinations_max;
      state.first = total;
      if (state.skipped) {
        if (parameters.over_limit == OverLimit::fail) refuse_over_limit(event, excess, parameters.combinations_max);
        ++total.skipped;
      } else {
        if (state.candidates > most_rows || state.links > most_rows - total.links) refuse_unstorable(event, excess);
        total.links += static_cast<int>(state.links);
        total.hits += state.used_hits;
      }
      ++event;
    }
    return total;
  }

  Candidates take_results(const Exec& exec, const Hits& input, std::size_t links, std::size_t hits) {
    const auto link = [&, first = take_large(exec, link_columns, 4 * links)](int n) {
      return View<int*>(first + n * links, links);
    };
    int* const integers = hit_integers.take(exec, 2 * hits).data();
    float* const reals = hit_reals.take(exec, 11 * hits).data();
    const auto real = [&](int n, const View<const float*>& source) {
      return View<float*>(reals + n * hits, source.extent(0) > 0 ? hits : 0);
    };
    return {{{}, link(0), link(1), link(2), link(3)},
            {{},
             View<int*>(integers, hits),
             real(0, input.x),
             real(1, input.y),
             real(2, input.z),
             View<int*>(integers + hits, hits),
             real(3, input.var_u),
             real(4, input.var_v),
             View<float* [6]>(reals + 5 * hits, input.cov.extent(0) > 0 ? hits : 0)}};
  }
};

Finder::Finder(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch)
    : Finder(DeviceConditions(parameters, conditions), launch) {}

Finder::Finder(DeviceConditions conditions, const LaunchSettings& launch)
    : conditions_(std::move(conditions)), workspace_(std::make_unique<Workspace>(launch)) {}

Finder::~Finder() = default;
Finder::Finder(Finder&&) noexcept = default;
Finder& Finder::operator=(Finder&&) noexcept = default;

Candidates Finder::run(const Exec& exec, const Hits& hits) {
  return run(exec, hits, [&](int links, int used) { return workspace_->take_results(exec, hits, links, used); });
}

Candidates Finder::run(const Exec& exec, const Hits& hits, const std::function<Candidates(int, int)>& place) {
  const Kokkos::Profiling::ScopedRegion region("kreco::candidates");
  Workspace& work = *workspace_;
  const auto& [parameters, detector] = *conditions_.contents_;
  check_shapes(hits);
  const int most_hits = largest_segment(exec, "kreco::candidates::most_hits", hits.events, hits.hit.size());

  Batch batch = work.take_batch(exec, hits, detector);
  sort_hits(exec, work.sort_kernel, batch, hits, detector, most_hits, work.room_per_hit(hits));
  work.find_all_triplets(exec, hits, parameters, batch);
  work.place_graphs(exec, batch);
  link_doublets(exec, work.fishbone_kernel, batch, parameters);
  count_chains(exec, work.count_kernel, batch, parameters.min_hits);
  work.fetch_states(exec, batch);
  const Rows total = work.place_results(parameters);
  work.send_states(exec, batch);

  Candidates found = place(total.links, total.hits);
  check_shapes(found, hits, total.links, total.hits);
  const std::size_t entries = hits.events.size();
  int* const offsets = work.offsets.take(exec, 3 * entries).data();
  found.links.events = View<int*>(offsets, entries);
  found.hits.events = View<int*>(offsets + entries, entries);
  found.skipped = View<int*>(offsets + 2 * entries, entries);
  found.skipped_events = total.skipped;
  found.unusable_hits = 0;
  for (const EventState& state : work.states) found.unusable_hits += state.unusable_hits;
  write_chains(exec, work.write_kernel, batch, hits, total, found);
  return found;
}

void Finder::set_conditions(DeviceConditions conditions) { conditions_ = std::move(conditions); }

std::vector<KernelReport> Finder::kernels() const {
  const Workspace& work = *workspace_;
  return {work.sort_kernel.report(), work.triplet_kernel.report(), work.fishbone_kernel.report(),
          work.count_kernel.report(), work.write_kernel.report()};
}

}  // namespace kreco::candidates
