#include "kreco/simulation/dedx/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kreco/dedx/stage/tables.hpp"
#include "kreco/simulation/elementary.hpp"
#include "kreco/simulation/random.hpp"

namespace kreco::simulation {
namespace {

struct Species {
  int positive_pdg;
  double mass;  ///< GeV
};

Species draw_species(Random& random) {
  const double draw = random.uniform(0, 1);
  if (draw < 0.7) return {211, 0.13957};
  if (draw < 0.8) return {321, 0.493677};
  return draw < 0.9 ? Species{2212, 0.938272} : Species{-11, 0.000511};
}

/// ALEPH's form, with ALICE's constants.
double bethe_bloch(double beta_gamma) {
  const double beta_power = portable::pow(beta_gamma / portable::hypot(1, beta_gamma), 2.05873);
  return 0.0820172 * (9.94795 - beta_power - portable::log(8.97292e-5 + portable::pow(beta_gamma, -1.65272))) /
         beta_power;
}

/// A Moyal shape with a tail of delta electrons. Its default truncated mean is 1.
double fluctuation(Random& random) {
  const double moyal = (1 - 0.33 * portable::log(portable::squared(random.normal(0, 1)))) / 0.986;
  return random.chance(0.02) ? moyal / random.uniform(0.02, 1) : moyal;
}

struct Trajectory {
  double curvature;  ///< 1 / cm
  double phi0;
  double tgl;
};

/// A cluster with its place filled in, if the track crosses the row within the acceptance.
std::optional<SimulatedCluster> cross_row(const Trajectory& path, int row) {
  constexpr int sectors_per_side = dedx::sector_count / 2;
  constexpr double sector_angle = 2 * std::numbers::pi / sectors_per_side;
  const dedx::PadRow& pads = dedx::pad_rows[row];
  const double psi = portable::asin(path.curvature * pads.radius / 2);
  const double z = 2 * psi * path.tgl / path.curvature;
  const double turns = (path.phi0 + psi) / sector_angle + sectors_per_side;
  const double alpha = (turns - std::floor(turns) - 0.5) * sector_angle;
  const double snp = portable::sin(alpha + psi);
  const double pad = pads.radius * portable::tan(alpha) / dedx::regions[pads.region].pad_width + (pads.pads - 1) / 2.0;
  if (std::abs(snp) > 0.9 || std::abs(z) > dedx::drift_length || pad < 0 || pad > pads.pads - 1) return {};
  return SimulatedCluster{.sector = static_cast<int>(turns) % sectors_per_side + (z > 0 ? 0 : sectors_per_side),
                          .row = row,
                          .pad = static_cast<float>(pad),
                          .snp = static_cast<float>(snp),
                          .tgl = static_cast<float>(path.tgl),
                          .z = static_cast<float>(z)};
}

void deposit(SimulatedCluster& cluster, double energy_loss, const dedx::Conditions& conditions) {
  const dedx::PadRow& row = dedx::pad_rows[cluster.row];
  const dedx::Region& region = dedx::regions[row.region];
  const int nearest = static_cast<int>(std::floor(cluster.pad + 0.5f));
  const dedx::Pad& pad = conditions.pads[dedx::pad_number(cluster.sector, cluster.row, nearest)];
  const dedx::StackCorrection& stack = conditions.stack_corrections[cluster.sector * dedx::stack_count + row.stack];
  const double snp = cluster.snp;
  const double a = std::min(std::abs(cluster.tgl), dedx::tgl_limits[row.stack]);
  const auto amplitude = [&](const dedx::StackParameters& b) {
    const double residual =
        b[0] + a * (b[1] + a * (b[2] + a * (b[3] + a * b[4]))) + snp * (b[5] + snp * b[6] + a * b[7]);
    return energy_loss * region.pad_height * pad.gain * pad.residual_gain * residual;
  };

  const RowCrossing crossing{std::abs(cluster.z), std::abs(cluster.tgl) / std::sqrt(1 - snp * snp), std::abs(snp)};
  double total = 200;
  for (int round = 0; round < 5; ++round) total = amplitude(stack.tot) * tot_topology(crossing, pad.threshold, total);
  const double peak =
      amplitude(stack.max) * max_topology(crossing, region, std::abs(cluster.pad - nearest), cluster.rel_time);
  if (peak < pad.threshold) {
    cluster.sub_threshold = 1;
  } else {
    cluster.q_tot = static_cast<float>(std::round(total / pad.gain));
    cluster.q_max = static_cast<float>(std::round(peak / pad.gain));
  }
}

class TpcSimulator : public Simulator {
 public:
  TpcSimulator(const TpcSettings& settings, std::uint64_t seed)
      : settings_(settings), seed_(seed), conditions_(simulate_tpc_conditions(settings, seed)) {}

  [[nodiscard]] std::vector<io::Table> conditions_tables() const override {
    return dedx::conditions_tables(conditions_);
  }

  [[nodiscard]] std::vector<io::Table> event_tables(std::uint64_t event) const override {
    TpcEvent simulated = simulate_tpc_event(settings_, conditions_, seed_, event);
    std::vector<io::Table> tables;
    tables.push_back(tpc_clusters_layout().to_table(std::move(simulated.clusters)));
    tables.push_back(tpc_truth_layout().to_table(std::move(simulated.tracks)));
    return tables;
  }

 private:
  TpcSettings settings_;
  std::uint64_t seed_;
  dedx::Conditions conditions_;
};

}  // namespace

TpcEvent simulate_tpc_event(const TpcSettings& settings, const dedx::Conditions& conditions, std::uint64_t seed,
                            std::uint64_t event) {
  Random random(seed, event);
  // As from a tracker: the tracks in no order, and each from the outside in.
  std::vector<std::uint32_t> ids(settings.tracks);
  std::iota(ids.begin(), ids.end(), 0);
  random.shuffle(ids);
  TpcEvent simulated;
  for (const std::uint32_t id : ids) {
    const Species species = draw_species(random);
    const int charge = random.chance(0.5) ? 1 : -1;
    const double pt = portable::exp(random.uniform(portable::log(0.2), std::numbers::ln10));
    const Trajectory path{charge * 0.0015 / pt, random.uniform(0, 2 * std::numbers::pi),
                          portable::sinh(random.uniform(-0.9, 0.9))};
    const double p = pt * portable::hypot(1, path.tgl);
    const double truth = 50 * bethe_bloch(p / species.mass);
    simulated.tracks.push_back(
        {event, id, charge * species.positive_pdg, static_cast<float>(p), static_cast<float>(truth)});
    for (int row = dedx::row_count - 1; row >= 0; --row) {
      std::optional<SimulatedCluster> cluster = cross_row(path, row);
      if (!cluster) continue;
      cluster->event = event;
      cluster->track = id;
      cluster->rel_time = static_cast<float>(random.uniform(-0.5, 0.5));
      deposit(*cluster, truth * fluctuation(random), conditions);
      simulated.clusters.push_back(*cluster);
    }
  }
  return simulated;
}

io::RecordLayout<SimulatedCluster> tpc_clusters_layout() {
  return io::RecordLayout<SimulatedCluster>("clusters")
      .column("event", &SimulatedCluster::event)
      .column("track", &SimulatedCluster::track)
      .column("sector", &SimulatedCluster::sector)
      .column("row", &SimulatedCluster::row)
      .column("pad", &SimulatedCluster::pad)
      .column("q_tot", &SimulatedCluster::q_tot)
      .column("q_max", &SimulatedCluster::q_max)
      .column("snp", &SimulatedCluster::snp)
      .column("tgl", &SimulatedCluster::tgl)
      .column("z", &SimulatedCluster::z)
      .column("rel_time", &SimulatedCluster::rel_time)
      .column("sub_threshold", &SimulatedCluster::sub_threshold);
}

io::RecordLayout<TrueEnergyLoss> tpc_truth_layout() {
  return io::RecordLayout<TrueEnergyLoss>("truth")
      .column("event", &TrueEnergyLoss::event)
      .column("track", &TrueEnergyLoss::track)
      .column("pdg", &TrueEnergyLoss::pdg)
      .column("p", &TrueEnergyLoss::p)
      .column("dedx", &TrueEnergyLoss::dedx);
}

std::unique_ptr<Simulator> make_tpc_simulator(io::Config& config, std::uint64_t seed) {
  TpcSettings settings;
  config.read("simulation.dedx.tracks", settings.tracks);
  config.read("simulation.dedx.vertices", settings.vertices);
  config.read("simulation.dedx.degree", settings.degree);
  require_within("simulation.dedx.tracks", settings.tracks, 1, 1e6f);
  require_within("simulation.dedx.degree", settings.degree, 0, 5);
  if (settings.vertices.size() != dedx::topology_dim)
    throw ParameterError("simulation.dedx.vertices", "must list 5 numbers");
  for (const int vertices : settings.vertices) require_within("simulation.dedx.vertices", vertices, 2, 9);
  return std::make_unique<TpcSimulator>(settings, seed);
}

}  // namespace kreco::simulation
