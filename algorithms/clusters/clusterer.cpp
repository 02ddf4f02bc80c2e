#include "kreco/clusters/clusterer.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kreco/clusters/kernels/assignment.hpp"
#include "kreco/core/teams/column_checks.hpp"
#include "kreco/core/teams/segments.hpp"

namespace kreco::clusters {
namespace {

void check_columns(const RecHits& hits) {
  const std::size_t rows = hits.channel.size();
  if (!have_rows(rows, hits.energy) || !have_rows_if_given(rows, hits.time, hits.time_error)) {
    throw InputError("rechits: the columns differ in their number of rows");
  }
}

void check_columns(const Clusters& clusters, int count, int fractions, bool has_times) {
  if (!have_rows(count, clusters.seed_channel, clusters.topo, clusters.energy, clusters.x, clusters.y, clusters.z,
                 clusters.eta, clusters.phi, clusters.n_hits) ||
      !(has_times ? have_rows(count, clusters.time) : have_rows_if_given(count, clusters.time))) {
    throw InputError("clusters: every column must have " + std::to_string(count) + " rows");
  }
  if (!have_rows(fractions, clusters.fractions.channel, clusters.fractions.fraction)) {
    throw InputError("fractions: every column must have " + std::to_string(fractions) + " rows");
  }
}

// Not [[noreturn]], which nvcc cannot combine with a device lambda.
void refuse_hit(const Exec& exec, const Detector& detector, const RecHits& hits, std::size_t row) {
  const std::uint32_t channel = read_back(exec, hits.channel.data() + row);
  const float energy = read_back(exec, hits.energy.data() + row);
  int is_known = 0;
  Kokkos::parallel_reduce(
      "kreco::clusters::look_up", Range(exec, 0, 1),
      KOKKOS_LAMBDA(int, int& found) { found += detector.channels.find(channel) == IdIndex::absent ? 0 : 1; },
      is_known);
  if (is_known == 0) throw BadHitError(row, channel, "channel", "is not in the conditions");
  if (is_finite(energy) && energy <= largest_energy) throw BadHitError(row, channel, "channel", "comes twice");
  throw BadHitError(row, channel, "energy", "has " + to_text(energy) + " GeV, which is not a finite value up to 1e6");
}

}  // namespace

struct DeviceConditions::Contents {
  Rules rules;
  BadHits bad_hits;
  Detector detector;

  Contents(const Parameters& given, const Conditions& conditions)
      : rules{Profile(given),       given.seed_neighbours, given.topo_neighbours, given.position_neighbours,
              given.max_iterations, given.stop_tolerance,  given.min_fraction},
        bad_hits(given.bad_hits),
        detector(make_detector(conditions, given)) {}
};

DeviceConditions::DeviceConditions(const Parameters& parameters, const Conditions& conditions) {
  check(parameters);
  check(conditions);
  Parameters in_force = parameters;
  if (conditions.is_hexagonal) {
    in_force.seed_neighbours = in_force.topo_neighbours = in_force.position_neighbours = neighbour_count;
  }
  contents_ = std::make_shared<const Contents>(in_force, conditions);
}

struct Clusterer::Workspace {
  TeamKernel connect;
  TeamKernel split;
  TeamKernel fractions;
  Assignment assignment;

  Buffer<Member> members{"kreco::clusters::members"};
  Buffer<int> member_channel{"kreco::clusters::member_channel"};
  Buffer<float> member_total{"kreco::clusters::member_total"};
  Buffer<Cluster> clusters{"kreco::clusters::clusters"};
  Buffer<Topo> topos{"kreco::clusters::topos"};
  Buffer<Tally> tallies{"kreco::clusters::tallies"};
  Buffer<int> places{"kreco::clusters::places"};
  Buffer<int> listed_member{"kreco::clusters::listed_member"};
  Buffer<float> listed_fraction{"kreco::clusters::listed_fraction"};
  Buffer<int> listed_channel{"kreco::clusters::listed_channel"};

  Buffer<int> events{"kreco::clusters::events"};
  Buffer<int> seed_channel{"kreco::clusters::seed_channel"};
  Buffer<int> topo{"kreco::clusters::topo"};
  Buffer<float> energy{"kreco::clusters::energy"};
  Buffer<float> x{"kreco::clusters::x"};
  Buffer<float> y{"kreco::clusters::y"};
  Buffer<float> z{"kreco::clusters::z"};
  Buffer<float> eta{"kreco::clusters::eta"};
  Buffer<float> phi{"kreco::clusters::phi"};
  Buffer<int> n_hits{"kreco::clusters::n_hits"};
  Buffer<float> time{"kreco::clusters::time"};
  Buffer<int> fraction_offsets{"kreco::clusters::fraction_offsets"};
  Buffer<int> fraction_channel{"kreco::clusters::fraction_channel"};
  Buffer<float> fraction{"kreco::clusters::fraction"};

  explicit Workspace(const LaunchSettings& launch)
      : connect("clusters", "connect", launch, 256),
        split("clusters", "share", launch, 64),
        fractions("clusters", "fractions", launch, 64) {}

  Batch take_batch(const Exec& exec, const Rules& rules, const RecHits& hits) {
    const std::size_t rows = hits.channel.size();
    Tally* const tally = tallies.take(exec, 1).data();
    Kokkos::deep_copy(exec, View<int*>(&tally->topos, sizeof(Tally) / sizeof(int)), 0);
    return {rules,
            hits.time.extent(0) > 0,
            members.take(exec, rows).data(),
            member_channel.take(exec, rows + lane_count).data(),
            member_total.take(exec, rows).data(),
            clusters.take(exec, rows).data(),
            topos.take(exec, rows / 2).data(),  // a listed topo cluster has at least two hits
            tally};
  }

  Clusters take_clusters(const Exec& exec, int count, int rows) {
    return {{},
            seed_channel.take(exec, count),
            topo.take(exec, count),
            energy.take(exec, count),
            x.take(exec, count),
            y.take(exec, count),
            z.take(exec, count),
            eta.take(exec, count),
            phi.take(exec, count),
            n_hits.take(exec, count),
            time.take(exec, count),
            {{}, fraction_channel.take(exec, rows), fraction.take(exec, rows)}};
  }
};

Clusterer::Clusterer(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch)
    : Clusterer(DeviceConditions(parameters, conditions), launch) {}

Clusterer::Clusterer(DeviceConditions conditions, const LaunchSettings& launch)
    : conditions_(std::move(conditions)), workspace_(std::make_unique<Workspace>(launch)) {}

Clusterer::~Clusterer() = default;
Clusterer::Clusterer(Clusterer&&) noexcept = default;
Clusterer& Clusterer::operator=(Clusterer&&) noexcept = default;

Clusters Clusterer::run(const Exec& exec, const RecHits& hits) {
  return run(exec, hits, [&](int count, int rows) { return workspace_->take_clusters(exec, count, rows); });
}

Clusters Clusterer::run(const Exec& exec, const RecHits& hits, const std::function<Clusters(int, int)>& place) {
  const Kokkos::Profiling::ScopedRegion region("kreco::clusters");
  Workspace& work = *workspace_;
  const auto& [rules, bad_hits, detector] = *conditions_.contents_;
  check_columns(hits);
  const std::size_t hit_count = hits.channel.size();
  const int largest_event = largest_segment(exec, "kreco::clusters::largest_event", hits.events, hit_count);

  const Batch batch = work.take_batch(exec, rules, hits);
  const View<int*> events = work.events.take(exec, hits.events.size());
  connect(exec, work.connect, batch, detector, hits, largest_event, events);
  const Tally tally = read_back(exec, batch.tally);
  if (tally.bad_hits > 0 && bad_hits == BadHits::error) {
    refuse_hit(exec, detector, hits, hit_count - tally.rows_from_first_bad);
  }
  work.assignment.make(exec, batch, tally);
  split_energy(exec, work.split, work.assignment, batch);

  const int count = counts_to_offsets(exec, "kreco::clusters::count_clusters", events);
  const View<int*> places = work.places.take(exec, count);
  const View<int*> row_offsets = work.fraction_offsets.take(exec, count + 1);
  const int rows = count_fractions(exec, batch, hits.events, events, places, row_offsets);
  const std::size_t padded_rows = rows + std::size_t{lane_count} * count;
  const FractionLists lists{work.listed_member.take(exec, padded_rows).data(),
                            work.listed_channel.take(exec, padded_rows).data(),
                            work.listed_fraction.take(exec, padded_rows).data()};
  list_fractions(exec, work.fractions, work.assignment, batch, lists);

  Clusters clusters = place(count, rows);
  check_columns(clusters, count, rows, batch.has_times);
  clusters.events = events;
  clusters.fractions.clusters = row_offsets;
  finish(exec, batch, places, lists, clusters);
  clusters.bad_hits = tally.bad_hits;
  return clusters;
}

void Clusterer::set_conditions(DeviceConditions conditions) { conditions_ = std::move(conditions); }

std::vector<KernelReport> Clusterer::kernels() const {
  return {workspace_->connect.report(), workspace_->split.report(), workspace_->fractions.report()};
}

}  // namespace kreco::clusters
