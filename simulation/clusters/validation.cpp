// Clusters against the particles that made them, in bands of deposited energy.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <fmt/format.h>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/clusters/simulation.hpp"
#include "kreco/simulation/match_table.hpp"
#include "kreco/simulation/moments.hpp"

namespace kreco::simulation {
namespace {

struct FoundCluster {
  std::uint64_t event = 0;
  int cluster = 0;
  float energy = 0.0f;
  float eta = 0.0f;
  float phi = 0.0f;
  int matched = 0;
  int true_particle = no_match;
};

struct FoundFraction {
  std::uint64_t event;
  int cluster;
  std::uint32_t channel;
  float fraction;
};

/// In the HCAL a particle usually has a cluster in each depth. The one of most energy gives the direction.
struct ParticleRow : TrueParticle {
  int matches = 0;
  float response = no_value;
  float eta_residual = no_value;
  float phi_residual = no_value;
  double found_energy = 0;
  const FoundCluster* leading = nullptr;
};

io::RecordLayout<ParticleRow> particle_rows_layout() {
  return io::RecordLayout<ParticleRow>("clusters_true")
      .column("particle", &ParticleRow::particle)
      .column("energy", &ParticleRow::energy)
      .column("eta", &ParticleRow::eta)
      .column("matches", &ParticleRow::matches)
      .column("response", &ParticleRow::response)
      .column("eta_residual", &ParticleRow::eta_residual)
      .column("phi_residual", &ParticleRow::phi_residual);
}

io::RecordLayout<FoundCluster> cluster_rows_layout() {
  return io::RecordLayout<FoundCluster>("clusters_found")
      .column("cluster", &FoundCluster::cluster)
      .column("energy", &FoundCluster::energy)
      .column("eta", &FoundCluster::eta)
      .column("matched", &FoundCluster::matched)
      .column("true_particle", &FoundCluster::true_particle);
}

struct ParticleBand {
  const char* key;
  const char* label;
  float below;  ///< GeV
  double particles = 0;
  Moments response{};
  Moments deta{};
  Moments dphi{};
};

/// What a particle gives a cluster: the sum of fraction x deposit.
struct EnergyPart {
  int cluster = 0;
  int particle = 0;
  double energy = 0;
};

/// `numbers` is only memory to work in, here and below.
std::vector<EnergyPart> sum_parts(const std::vector<TrueDeposit>& deposits, const std::vector<FoundFraction>& fractions,
                                  std::array<io::IdMap, 2>& numbers) {
  auto& [channels, pairs] = numbers;
  channels.truncate(0);
  pairs.truncate(0);
  std::vector<int> first(deposits.size(), no_match);  // by channel
  std::vector<int> next(deposits.size());
  for (auto row = static_cast<int>(deposits.size()) - 1; row >= 0; --row) {
    next[row] = std::exchange(first[channels.add(deposits[row].channel)], row);
  }
  std::vector<EnergyPart> parts;
  for (const FoundFraction& share : fractions) {
    const int channel = channels.find(share.channel);
    for (int row = channel == no_match ? no_match : first[channel]; row != no_match; row = next[row]) {
      const int particle = deposits[row].particle;
      const int part =
          pairs.add(static_cast<std::uint64_t>(share.cluster) << 32 | static_cast<std::uint32_t>(particle));
      if (part == std::ssize(parts)) parts.push_back({share.cluster, particle});
      parts[part].energy += share.fraction * deposits[row].energy;
    }
  }
  return parts;
}

/// A cluster goes to the particle that gives it most, unless noise gives more.
void find_owners(const std::vector<EnergyPart>& parts, std::vector<FoundCluster>& clusters, io::IdMap& numbers) {
  numbers.truncate(0);
  for (const FoundCluster& cluster : clusters) numbers.add(cluster.cluster);
  std::vector<double> sums(clusters.size());
  std::vector<EnergyPart> largest(clusters.size());
  for (const EnergyPart& part : parts) {
    const int number = numbers.find(part.cluster);
    if (number == no_match) continue;
    sums[number] += part.energy;
    EnergyPart& best = largest[number];
    if (std::pair(-part.energy, part.particle) < std::pair(-best.energy, best.particle)) best = part;
  }
  for (FoundCluster& cluster : clusters) {
    const int number = numbers.find(cluster.cluster);
    cluster.matched = static_cast<int>(largest[number].energy > std::max(cluster.energy - sums[number], 0.0));
    if (cluster.matched == 1) cluster.true_particle = largest[number].particle;
  }
}

std::vector<ParticleRow> match_particles(const std::vector<TrueParticle>& particles,
                                         const std::vector<FoundCluster>& clusters, io::IdMap& numbers) {
  numbers.truncate(0);
  std::vector<ParticleRow> rows;
  for (const TrueParticle& particle : particles) {
    if (numbers.add(particle.particle) == std::ssize(rows)) rows.push_back({particle});
  }
  for (const FoundCluster& cluster : clusters) {
    const int number = cluster.matched == 1 ? numbers.find(cluster.true_particle) : no_match;
    if (number == no_match) continue;
    ParticleRow& row = rows[number];
    ++row.matches;
    row.found_energy += cluster.energy;
    if (row.leading == nullptr || cluster.energy > row.leading->energy) row.leading = &cluster;
  }
  for (ParticleRow& row : rows) {
    if (row.leading == nullptr) continue;
    row.response = static_cast<float>(row.found_energy / row.energy);
    row.eta_residual = row.leading->eta - row.eta;
    row.phi_residual = static_cast<float>(std::remainder(row.leading->phi - row.phi, 2 * std::numbers::pi));
  }
  return rows;
}

void require_read_out(const std::vector<FoundFraction>& fractions, const std::vector<SimulatedHit>& hits,
                      const std::string& location, io::IdMap& numbers) {
  numbers.truncate(0);
  for (const SimulatedHit& hit : hits) numbers.add(hit.channel);
  for (const FoundFraction& row : fractions) {
    if (numbers.find(row.channel) != no_match) continue;
    throw InputError(
        fmt::format("{}: channel {} of event {} was not simulated, so this is not the result of that input", location,
                    row.channel, row.event));
  }
}

class ClusterTally {
 public:
  void add_event(const std::vector<ParticleRow>& particles, const std::vector<FoundCluster>& clusters) {
    clusters_ += clusters.size();
    matched_clusters_ += std::ranges::count(clusters, 1, &FoundCluster::matched);
    for (const ParticleRow& particle : particles) add_particle(particle);
  }

  [[nodiscard]] Validation summary() const {
    constexpr auto row = "  {:<14}{:>10}{:>12}{:>21}{:>21}{:>21}\n";
    Validation validation{
        "particles and their clusters\n" + fmt::format(row, "deposit (GeV)", "particles", "efficiency",
                                                       "energy: bias, rms", "eta: bias, rms", "phi: bias, rms"),
        {}};
    for (const ParticleBand& band : bands_) {
      const double efficiency = band.response.count() / band.particles;
      validation.text += fmt::format(
          row, band.label, band.particles, band.particles == 0 ? "-" : fmt::format("{:.1f} %", 100 * efficiency),
          band.response.text(100, "%"), band.deta.text(1000, "e-3"), band.dphi.text(1000, "mrad"));
      for (const auto& [name, value] : {std::pair{"particles", band.particles},
                                        {"efficiency", efficiency},
                                        {"response", 1 + band.response.mean()},
                                        {"response_rms", band.response.rms()},
                                        {"eta_bias", band.deta.mean()},
                                        {"eta_rms", band.deta.rms()},
                                        {"phi_bias", band.dphi.mean()},
                                        {"phi_rms", band.dphi.rms()}}) {
        validation.figures.emplace_back(fmt::format("{}_{}", band.key, name), value);
      }
    }
    validation.text += fmt::format("  {} of {} clusters hold more noise than energy of any particle\n",
                                   clusters_ - matched_clusters_, clusters_);
    validation.figures.emplace_back("clusters", clusters_);
    validation.figures.emplace_back("noise_clusters", clusters_ - matched_clusters_);
    return validation;
  }

 private:
  void add_particle(const ParticleRow& particle) {
    ParticleBand& band = *std::find_if(bands_.begin(), bands_.end() - 1,
                                       [&](const ParticleBand& one) { return particle.energy < one.below; });
    ++band.particles;
    if (particle.matches == 0) return;
    band.response.add(particle.found_energy / particle.energy - 1);
    band.deta.add(particle.eta_residual);
    band.dphi.add(particle.phi_residual);
  }

  std::array<ParticleBand, 4> bands_{{{"faint", "0 to 1", 1.0f},
                                      {"low", "1 to 5", 5.0f},
                                      {"medium", "5 to 20", 20.0f},
                                      {"high", "above 20", std::numeric_limits<float>::infinity()}}};
  std::size_t clusters_ = 0;
  std::size_t matched_clusters_ = 0;
};

}  // namespace

Validation validate_clusters(const io::DatasetReader& truth, const io::DatasetReader& result,
                             io::DatasetWriter* matches) {
  // An event may have no clusters, so the rows cannot show that some events were left out.
  if (const auto metadata = result.metadata();
      metadata && metadata->configuration.find("\nevents:") != std::string::npos) {
    throw InputError(result.location("clusters") +
                     ": this covers a range of events, so it is not the result of that input");
  }
  io::RecordCursor particles(truth, true_particles_layout());
  io::RecordCursor deposits(truth, true_deposits_layout());
  const std::string input = truth.has("digis") ? "digis" : "rechits";
  io::RecordCursor hits(truth, io::RecordLayout<SimulatedHit>(input)
                                   .column("event", &SimulatedHit::event)
                                   .column("channel", &SimulatedHit::channel));
  io::RecordCursor clusters(result, io::RecordLayout<FoundCluster>("clusters")
                                        .column("event", &FoundCluster::event)
                                        .column("cluster", &FoundCluster::cluster)
                                        .column("energy", &FoundCluster::energy)
                                        .column("eta", &FoundCluster::eta)
                                        .column("phi", &FoundCluster::phi));
  io::RecordCursor fractions(result, io::RecordLayout<FoundFraction>("fractions")
                                         .column("event", &FoundFraction::event)
                                         .column("cluster", &FoundFraction::cluster)
                                         .column("channel", &FoundFraction::channel)
                                         .column("fraction", &FoundFraction::fraction));
  const std::string location = result.location("fractions");
  MatchTable true_table(matches, particle_rows_layout());
  MatchTable found_table(matches, cluster_rows_layout());
  std::array<io::IdMap, 2> numbers;
  ClusterTally tally;
  // An event may lack particles or hits. Simulated events rise in number, so the lower one comes next.
  const auto order = [](const std::optional<io::EventId>& id) {
    return id ? std::tuple(0, id->run, id->event) : std::tuple(1, std::optional<std::uint64_t>(), std::uint64_t{0});
  };
  while (const auto next = std::ranges::min({particles.peek(), hits.peek()}, {}, order)) {
    const io::EventId& event = *next;
    std::vector<FoundCluster> found = clusters.take(event);
    const std::vector<FoundFraction> rows = fractions.take(event);
    require_read_out(rows, hits.take(event), location, numbers[0]);
    find_owners(sum_parts(deposits.take(event), rows, numbers), found, numbers[1]);
    const std::vector<ParticleRow> true_rows = match_particles(particles.take(event), found, numbers[1]);
    tally.add_event(true_rows, found);
    true_table.add(event, true_rows);
    found_table.add(event, found);
  }
  deposits.expect_end(truth.location("true_particles"));
  clusters.expect_end(truth.location(input));
  fractions.expect_end(truth.location(input));
  true_table.flush();
  found_table.flush();
  return tally.summary();
}

}  // namespace kreco::simulation
