// Clusters against the particles that made them, in bands of deposited energy.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <unordered_set>

#include <fmt/format.h>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/clusters/simulation.hpp"
#include "kreco/simulation/moments.hpp"

namespace kreco::simulation {
namespace {

struct FoundCluster {
  std::uint64_t event;
  int cluster;
  float energy;
  float eta;
  float phi;
};

struct FoundFraction {
  std::uint64_t event;
  int cluster;
  std::uint32_t channel;
  float fraction;
};

/// The clusters of one particle. In the HCAL it usually has one in each depth.
struct Match {
  double energy = 0;
  const FoundCluster* leading = nullptr;
};

struct ParticleBand {
  const char* key;
  const char* label;
  float below;  ///< GeV
  double particles = 0;
  Moments response{};
  Moments deta{};
  Moments dphi{};
};

/// By cluster, the particle that gives most of the sum of fraction x deposit, unless noise gives more.
std::map<int, int> find_owners(const std::vector<TrueDeposit>& deposits, const std::vector<FoundCluster>& clusters,
                               const std::vector<FoundFraction>& fractions) {
  std::multimap<std::uint32_t, const TrueDeposit*> by_channel;
  for (const TrueDeposit& deposit : deposits) by_channel.emplace(deposit.channel, &deposit);
  std::map<int, std::map<int, double>> parts;
  for (const FoundFraction& row : fractions) {
    for (auto [entry, end] = by_channel.equal_range(row.channel); entry != end; ++entry) {
      parts[row.cluster][entry->second->particle] += row.fraction * entry->second->energy;
    }
  }
  std::map<int, int> owners;
  for (const FoundCluster& cluster : clusters) {
    double noise = cluster.energy;
    std::pair<int, double> largest{0, 0.0};
    for (const auto& part : parts[cluster.cluster]) {
      noise -= part.second;
      if (part.second > largest.second) largest = part;
    }
    if (largest.second > std::max(noise, 0.0)) owners[cluster.cluster] = largest.first;
  }
  return owners;
}

void require_read_out(const std::vector<FoundFraction>& fractions, const std::vector<SimulatedHit>& hits,
                      const std::string& location) {
  std::unordered_set<std::uint32_t> channels;
  for (const SimulatedHit& hit : hits) channels.insert(hit.channel);
  for (const FoundFraction& row : fractions) {
    if (channels.contains(row.channel)) continue;
    throw InputError(
        fmt::format("{}: channel {} of event {} was not simulated, so this is not the result of that input", location,
                    row.channel, row.event));
  }
}

class ClusterTally {
 public:
  void add_event(const std::vector<TrueParticle>& particles, const std::vector<FoundCluster>& clusters,
                 const std::map<int, int>& owners) {
    std::map<int, Match> matches;
    for (const FoundCluster& cluster : clusters) {
      if (!owners.contains(cluster.cluster)) continue;
      Match& match = matches[owners.at(cluster.cluster)];
      match.energy += cluster.energy;
      if (match.leading == nullptr || cluster.energy > match.leading->energy) match.leading = &cluster;
      ++matched_clusters_;
    }
    clusters_ += clusters.size();
    for (const TrueParticle& particle : particles) add_particle(particle, matches[particle.particle]);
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
  void add_particle(const TrueParticle& particle, const Match& match) {
    ParticleBand& band = *std::find_if(bands_.begin(), bands_.end() - 1,
                                       [&](const ParticleBand& one) { return particle.energy < one.below; });
    ++band.particles;
    if (match.leading == nullptr) return;
    band.response.add(match.energy / particle.energy - 1);
    band.deta.add(match.leading->eta - particle.eta);
    band.dphi.add(std::remainder(match.leading->phi - particle.phi, 2 * std::numbers::pi));
  }

  std::array<ParticleBand, 4> bands_{{{"faint", "0 to 1", 1.0f},
                                      {"low", "1 to 5", 5.0f},
                                      {"medium", "5 to 20", 20.0f},
                                      {"high", "above 20", std::numeric_limits<float>::infinity()}}};
  std::size_t clusters_ = 0;
  std::size_t matched_clusters_ = 0;
};

}  // namespace

Validation validate_clusters(const io::DatasetReader& truth, const io::DatasetReader& result) {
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
  ClusterTally tally;
  // An event may lack particles or hits. Simulated events rise in number, so the lower one comes next.
  const auto order = [](const std::optional<io::EventId>& id) {
    return id ? std::tuple(0, id->run, id->event) : std::tuple(1, std::optional<std::uint64_t>(), std::uint64_t{0});
  };
  while (const auto next = std::ranges::min({particles.peek(), hits.peek()}, {}, order)) {
    const io::EventId& event = *next;
    const std::vector<FoundCluster> found = clusters.take(event);
    const std::vector<FoundFraction> rows = fractions.take(event);
    require_read_out(rows, hits.take(event), result.location("fractions"));
    tally.add_event(particles.take(event), found, find_owners(deposits.take(event), found, rows));
  }
  deposits.expect_end(truth.location("true_particles"));
  clusters.expect_end(truth.location(input));
  fractions.expect_end(truth.location(input));
  return tally.summary();
}

}  // namespace kreco::simulation
