// The stored checksums are those of right results: each app of each workload is held against its reference, on the
// input that it had there. The tolerances are those of tests/algorithms.

#include <algorithm>
#include <cmath>
#include <map>

#include <catch2/catch_test_macros.hpp>

#include "kreco/apps/job/job.hpp"
#include "kreco/apps/score/measurement.hpp"
#include "kreco/candidates/stage/tables.hpp"
#include "kreco/clusters/stage/tables.hpp"
#include "kreco/core/io/conditions.hpp"
#include "kreco/dedx/stage/tables.hpp"
#include "kreco/ecal/stage/tables.hpp"
#include "kreco/pixels/stage/tables.hpp"
#include "kreco/tests/reference/candidates_reference.hpp"
#include "kreco/tests/reference/clusters_reference.hpp"
#include "kreco/tests/reference/dedx_reference.hpp"
#include "kreco/tests/reference/ecal_reference.hpp"
#include "kreco/tests/reference/pixels_reference.hpp"
#include "kreco/tests/reference/vertices_reference.hpp"
#include "kreco/tests/support/helix_deviation.hpp"
#include "kreco/tracks/stage/tables.hpp"
#include "kreco/vertices/stage/tables.hpp"

namespace kreco::testing {
namespace {

using Reals = std::vector<double>;

/// One event of a workload that has run. A table is the result's, or else the input's.
struct WorkloadEvent {
  io::Config config;
  const io::MemoryDataset& input;
  const io::MemoryDataset& result;
  std::uint64_t number;

  [[nodiscard]] const io::MemoryDataset& holder(const std::string& table) const {
    return result.has(table) ? result : input;
  }

  [[nodiscard]] io::Table rows_of(const io::Schema& schema) const {
    const io::Table all = holder(schema.name).read_all(schema);
    const auto events = holder(schema.name).table(schema.name).column<std::uint64_t>("event");
    const auto own = std::ranges::equal_range(events, number);
    io::Table rows(schema);
    rows.append(all, own.begin() - events.begin(), own.size());
    return rows;
  }

  template <class Record>
  [[nodiscard]] std::vector<Record> records(const io::RecordLayout<Record>& layout) const {
    return layout.to_records(rows_of(layout.schema()));
  }

  /// Any column, row after row.
  [[nodiscard]] Reals column(const std::string& table, const std::string& name) const {
    const io::Table rows = rows_of({table, {{name, io::Type::float64, holder(table).width_of(table, name)}}});
    const auto values = rows.column<double>(name);
    return {values.begin(), values.end()};
  }

  /// The rows for which a column is further from its `expected` values than their `tolerance`.
  template <class Rows, class Expected, class Tolerance>
  [[nodiscard]] std::size_t misses(const std::string& table, const std::string& name, const Rows& rows,
                                   const Expected& expected, const Tolerance& tolerance) const {
    const Reals values = column(table, name);
    REQUIRE(values.size() == rows.size());
    REQUIRE(!rows.empty());
    std::size_t count = 0;
    for (auto value = values.begin(); const auto& row : rows) {
      count += std::abs(*value++ - std::invoke(expected, row)) <= tolerance(row) ? 0 : 1;
    }
    return count;
  }
};

auto within(double tolerance) {
  return [=](const auto& /*row*/) { return tolerance; };
}

void check_ecal(WorkloadEvent event) {
  using reference::RecHit;
  const ecal::Parameters parameters = ecal::read_parameters(event.config);
  const ecal::Conditions conditions = ecal::read_conditions(event.input, parameters.front_end);
  struct Expected : RecHit {
    double adc_tolerance;
    double gev_per_adc;
  };
  std::vector<Expected> hits;
  for (const simulation::SimulatedFrame& frame : event.records(simulation::ecal_digis_layout())) {
    const ecal::Channel& channel = conditions.channels.at(frame.channel);
    const RecHit hit = reference::reconstruct(parameters, conditions, channel, frame);
    hits.push_back({hit, 0.02 + 2e-4 * std::ranges::max(hit.bx_amplitude), gev_per_adc(channel, parameters)});
  }
  const auto check = [&](const std::string& name, auto member, const auto& tolerance) {
    CAPTURE(name);
    CHECK(event.misses("rechits", name, hits, member, tolerance) <= hits.size() / 500);
  };
  check("amplitude", &RecHit::amplitude, [](const Expected& hit) { return hit.adc_tolerance; });
  check("energy", &RecHit::energy, [](const Expected& hit) { return hit.adc_tolerance * hit.gev_per_adc; });
  check("chi2", &RecHit::chi2, [](const RecHit& hit) { return 0.01 + 2e-3 * hit.chi2; });
  check("time", &RecHit::time, [](const RecHit& hit) { return 0.02 + 2e-3 * std::max(hit.time_error, 0.0); });
  check("flags", &RecHit::flags, within(0));
}

void check_clusters(WorkloadEvent event) {
  using Hit = simulation::SimulatedHit;
  using reference::HitCluster;
  const std::vector<Hit> hits =
      event.records(io::RecordLayout<Hit>("rechits").column("channel", &Hit::channel).column("energy", &Hit::energy));
  const std::vector<HitCluster> found =
      reference::PlainClusterer(clusters::read_parameters(event.config), clusters::read_conditions(event.input))
          .run(hits);
  CHECK(event.misses("clusters", "seed_channel", found, &HitCluster::seed_channel, within(0)) == 0);
  CHECK(event.misses("clusters", "topo", found, &HitCluster::topo, within(0)) == 0);
  // Rounding may end a rare topo cluster's iteration one step sooner or later.
  const std::size_t rare = found.size() / 100;
  CHECK(event.misses("clusters", "energy", found, &HitCluster::energy,
                     [](const HitCluster& cluster) { return 2e-4 * cluster.energy; }) <= rare);
  for (int axis = 0; const std::string name : {"x", "y", "z"}) {
    const auto position = [&](const HitCluster& cluster) { return cluster.position[axis]; };
    CHECK(event.misses("clusters", name, found, position, within(0.005)) <= rare);
    ++axis;
  }
}

void check_pixels(WorkloadEvent event) {
  using Pixel = simulation::FiredPixel;
  using reference::PlainHit;
  const auto layout = io::RecordLayout<Pixel>("pixels")
                          .column("module", &Pixel::module)
                          .column("row", &Pixel::row)
                          .column("column", &Pixel::column)
                          .column("adc", &Pixel::adc);
  const reference::PlainHitFinder plain(pixels::read_parameters(event.config), pixels::read_conditions(event.input));
  const std::vector<PlainHit> hits = plain.run(event.records(layout)).hits;
  CHECK(event.misses("hits", "module", hits, &PlainHit::module, within(0)) == 0);
  CHECK(event.misses("hits", "charge", hits, &PlainHit::charge, within(0)) == 0);
  for (int axis = 0; const std::string name : {"x", "y", "z"}) {
    const auto position = [&](const PlainHit& hit) { return hit.position[axis]; };
    const auto tolerance = [&](const PlainHit& hit) {
      if (hit.u.is_at_switch || hit.v.is_at_switch) return HUGE_VAL;
      return 2e-5 + 4e-7 * (std::abs(hit.u.position) + std::abs(hit.v.position) + std::abs(position(hit)));
    };
    CHECK(event.misses("hits", name, hits, position, tolerance) == 0);
    ++axis;
  }
}

template <class Hit>
io::RecordLayout<Hit> tracker_hits_layout() {
  return io::RecordLayout<Hit>("hits")
      .column("hit", &Hit::hit)
      .column("x", &Hit::x)
      .column("y", &Hit::y)
      .column("z", &Hit::z)
      .column("module", &Hit::module)
      .column("var_u", &Hit::var_u)
      .column("var_v", &Hit::var_v);
}

/// Each candidate's hit ids, inside out.
std::vector<reference::Chain> chains_in(const WorkloadEvent& event) {
  const Reals order = event.column("candidates", "order");
  std::vector<reference::Chain> chains;
  for (std::size_t row = 0; const double hit : event.column("candidates", "hit")) {
    if (order[row++] == 0) chains.emplace_back();
    chains.back().push_back(static_cast<int>(hit));
  }
  return chains;
}

void check_candidates(WorkloadEvent event) {
  using Hit = simulation::FinderHit;
  // The finder's own table `hits` has only those that it used.
  const WorkloadEvent before{{}, event.result, event.input, event.number};
  const auto hits = before.records(tracker_hits_layout<Hit>().column("size_v", &Hit::size_v));
  const reference::FoundChains found = reference::find_chains(candidates::read_section(event.config).parameters,
                                                              candidates::read_conditions(event.input), hits);
  CHECK(found.candidates.size() > 1000);
  CHECK((chains_in(event) == found.candidates));
}

void check_tracks(WorkloadEvent event) {
  const tracks::Parameters parameters = tracks::read_parameters(event.config);
  const std::vector<tracks::Module> modules = io::read_records(event.input, tracks::modules_layout(true));
  std::vector<simulation::PixelHit> hits = event.records(tracker_hits_layout<simulation::PixelHit>());
  for (simulation::PixelHit& hit : hits) {
    const auto& [id, u, v, material] = modules.at(hit.module);
    for (int row = 0, entry = 0; row < 3; ++row) {
      for (int k = row; k < 3; ++k) hit.cov[entry++] = hit.var_u * u[row] * u[k] + hit.var_v * v[row] * v[k];
    }
  }
  std::map<std::string, Reals> found;
  for (const io::Field& field : event.result.table("tracks").schema().fields) {
    found[field.name] = event.column("tracks", field.name);
  }
  const std::vector<reference::Chain> chains = chains_in(event);
  REQUIRE(found["track"].size() == chains.size());
  found["cleaned"].resize(chains.size());
  std::size_t misses = 0;
  for (std::size_t n = 0; n < chains.size(); ++n) {
    std::vector<simulation::PixelHit> own;
    for (const int hit : chains[n]) own.push_back(hits.at(hit));
    reference::FittedHelix helix{
        static_cast<tracks::Status>(static_cast<int>(found["status"][n])),
        found["quality"][n] == 1 || found["cleaned"][n] != 0,
        {found["phi"][n], found["d0"][n], found["q_over_pt"][n], found["cot_theta"][n], found["z0"][n]},
        {},
        found["chi2_ndof"][n]};
    std::copy_n(&found["cov"][15 * n], 15, helix.cov.begin());
    const reference::FittedHelix expected = reference::fit_track(parameters, own, modules);
    misses += deviation(helix, expected) < 1 && helix.quality == expected.quality ? 0 : 1;
  }
  CHECK(chains.size() > 1000);
  CHECK(misses == 0);
}

void check_vertices(WorkloadEvent event) {
  using Track = simulation::SimulatedTrack;
  using reference::Vertex;
  const auto layout = io::RecordLayout<Track>("tracks")
                          .column("track", &Track::track)
                          .column("z0", &Track::z0)
                          .column("z0_error", &Track::z0_error)
                          .column("pt", &Track::pt)
                          .column("n_hits", &Track::n_hits)
                          .column("quality", &Track::quality);
  const vertices::Parameters parameters = vertices::read_parameters(event.config);
  const std::vector<Track> tracks = event.records(layout);
  const std::vector<Vertex> found = reference::find_vertices(parameters, tracks);
  const bool is_mixture = parameters.clusterizer == vertices::Clusterizer::mixture;
  CHECK(event.misses("vertices", "z", found, &Vertex::z, [&](const Vertex& vertex) {
    return is_mixture ? 0.01 * vertex.z_error : 1e-7 + 2e-7 * std::abs(vertex.z);
  }) == 0);
  CHECK(event.misses("vertices", "chi2", found, &Vertex::chi2,
                     [&](const Vertex& vertex) { return (is_mixture ? 0.01 : 1e-4) * (1 + vertex.chi2); }) == 0);
  Reals links(tracks.size(), -1);
  for (std::size_t rank = 0; rank < found.size(); ++rank) {
    for (const int row : found[rank].rows) links[row] = static_cast<double>(rank);
  }
  CHECK((event.column("track_vertex", "vertex") == links));
}

void check_dedx(WorkloadEvent event) {
  const dedx::Parameters parameters = dedx::read_settings(event.config).parameters;
  const reference::EnergyLossReference plain(parameters, dedx::read_conditions(event.input, parameters));
  const auto losses = plain(event.records(simulation::tpc_clusters_layout()));
  for (int charge = 0; const std::string name : {"dedx_tot", "dedx_max"}) {
    const auto mean = [&](const auto& track) { return track.second.means[charge].back(); };
    CHECK(event.misses("dedx", name, losses, mean, [&](const auto& track) { return 1e-5 * mean(track); }) == 0);
    ++charge;
  }
}

/// The sign and payload of a NaN differ between processors.
bool has_nan(const io::MemoryDataset& dataset) {
  for (const std::string& name : dataset.tables()) {
    for (const io::Field& field : dataset.table(name).schema().fields) {
      if (field.type != io::Type::float32) continue;
      const auto is_nan = [](float value) { return std::isnan(value); };
      if (std::ranges::any_of(dataset.table(name).column<float>(field.name), is_nan)) return true;
    }
  }
  return false;
}

TEST_CASE("Each workload has its stored checksums, and the references' results", "[score]") {
  const std::map<std::string, void (*)(WorkloadEvent)> checks{
      {"ecal", check_ecal},     {"clusters", check_clusters},
      {"pixels", check_pixels}, {"candidates", check_candidates},
      {"tracks", check_tracks}, {"vertices", check_vertices},
      {"dedx", check_dedx}};
  std::map<const apps::Scenario*, io::MemoryDataset> inputs;
  for (const apps::Workload& workload : apps::workloads()) {
    CAPTURE(workload.name);
    if (!inputs.contains(workload.scenario)) inputs.emplace(workload.scenario, simulate_scenario(*workload.scenario));
    const io::MemoryDataset& input = inputs.at(workload.scenario);
    io::MemoryDataset result("the result");
    const apps::Measurement measured = measure_workload(workload, input, {}, result);
    CHECK(measured.input_checksum == workload.scenario->checksum);
    CHECK(measured.result_checksum == workload.checksum);
    CHECK_FALSE((has_nan(input) || has_nan(result)));

    const io::Config config = apps::with_workload(workload.settings);
    const Chain chain = make_chain(apps::algorithm_named(workload.app), config);
    for (int event = 1; event <= workload.scenario->events; ++event) {
      for (const Chain::Link& link : chain.links()) {
        CAPTURE(event, link.app);
        checks.at(link.app)({config, input, result, static_cast<std::uint64_t>(event)});
      }
    }
  }
}

TEST_CASE("Every app has a workload", "[score]") {
  for (const apps::Algorithm& app : apps::suite()) {
    CHECK(std::ranges::count(apps::workloads(), app.name, &apps::Workload::app) > 0);
  }
}

}  // namespace
}  // namespace kreco::testing
