// dE/dx against the truth: its scale and resolution, and how far it sets other species apart from pions.

#include <map>
#include <numeric>

#include <fmt/format.h>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/dedx/simulation.hpp"
#include "kreco/simulation/match_table.hpp"
#include "kreco/simulation/moments.hpp"

namespace kreco::simulation {
namespace {

constexpr int least_clusters = 120;

struct MeasuredTrack {
  std::uint64_t event;
  std::uint32_t track;
  float dedx_tot;
  float dedx_max;
  std::array<int, dedx::stack_count> n_clusters;
};

io::RecordLayout<MeasuredTrack> measured_layout() {
  return io::RecordLayout<MeasuredTrack>("dedx")
      .column("event", &MeasuredTrack::event)
      .column("track", &MeasuredTrack::track)
      .column("dedx_tot", &MeasuredTrack::dedx_tot)
      .column("dedx_max", &MeasuredTrack::dedx_max)
      .column("n_clusters", &MeasuredTrack::n_clusters);
}

struct TrueLossRow : TrueEnergyLoss {
  int matched = 0;
  int n_clusters = 0;
  float dedx_tot = no_value;
  float dedx_max = no_value;
};

io::RecordLayout<TrueLossRow> true_loss_rows_layout() {
  return io::RecordLayout<TrueLossRow>("dedx_true")
      .column("track", &TrueLossRow::track)
      .column("pdg", &TrueLossRow::pdg)
      .column("p", &TrueLossRow::p)
      .column("dedx", &TrueLossRow::dedx)
      .column("matched", &TrueLossRow::matched)
      .column("n_clusters", &TrueLossRow::n_clusters)
      .column("dedx_tot", &TrueLossRow::dedx_tot)
      .column("dedx_max", &TrueLossRow::dedx_max);
}

struct Rival {
  const char* name;
  int pdg;
};

/// Narrow, since the spread within a window includes the slope of the Bethe-Bloch curve.
struct MomentumWindow {
  const char* key;
  float low;  ///< GeV
  float high;
};

constexpr int pion = 211;
constexpr std::array<Rival, 3> rivals{{{"electron", 11}, {"kaon", 321}, {"proton", 2212}}};
constexpr std::array<MomentumWindow, 3> windows{{{"low", 0.45f, 0.55f}, {"middle", 1.8f, 2.2f}, {"high", 4.5f, 5.5f}}};

class TpcFigures {
 public:
  /// Notes the measurement in the row too.
  void add(TrueLossRow& truth, const MeasuredTrack& measured) {
    truth = {truth, 1, std::reduce(measured.n_clusters.begin(), measured.n_clusters.end()), measured.dedx_tot,
             measured.dedx_max};
    if (truth.n_clusters < least_clusters) return;
    tot_.add(measured.dedx_tot / truth.dedx);
    max_.add(measured.dedx_max / truth.dedx);
    for (std::size_t k = 0; k < windows.size(); ++k) {
      if (truth.p >= windows[k].low && truth.p < windows[k].high)
        by_species_[k][std::abs(truth.pdg)].add(measured.dedx_tot);
    }
  }

  Validation summarise() {
    Validation validation{fmt::format("{} tracks with at least {} clusters\n", tot_.count(), least_clusters),
                          {{"tracks", tot_.count()}}};
    for (const auto& [name, ratio] : {std::pair("dedx_tot", tot_), std::pair("dedx_max", max_)}) {
      const double resolution = ratio.rms() / ratio.mean();
      validation.figures.emplace_back(fmt::format("{}_mean", name), ratio.mean());
      validation.figures.emplace_back(fmt::format("{}_resolution", name), resolution);
      if (ratio.count() == 0) continue;
      validation.text +=
          fmt::format("  {} / truth: mean {:.3f}, resolution {:.2f} %\n", name, ratio.mean(), 100 * resolution);
    }
    validation.text += fmt::format("  {:<34}", "separation from pions (sigma)");
    for (const Rival& rival : rivals) validation.text += fmt::format("{:>10}", rival.name);
    for (std::size_t k = 0; k < windows.size(); ++k) {
      validation.text +=
          fmt::format("\n  {:<34}", fmt::format("  p from {} to {} GeV", windows[k].low, windows[k].high));
      for (const Rival& rival : rivals) {
        const double sigmas = separation(by_species_[k][pion], by_species_[k][rival.pdg]);
        validation.figures.emplace_back(fmt::format("{}_{}_separation", windows[k].key, rival.name), sigmas);
        validation.text += std::isnan(sigmas) ? fmt::format("{:>10}", "-") : fmt::format("{:>10.1f}", sigmas);
      }
    }
    validation.text += "\n";
    return validation;
  }

 private:
  static double separation(const Moments& one, const Moments& other) {
    if (one.count() < 2 || other.count() < 2) return std::nan("");
    return 2 * std::abs(one.mean() - other.mean()) / (one.rms() + other.rms());
  }

  Moments tot_;
  Moments max_;
  std::array<std::map<int, Moments>, windows.size()> by_species_;
};

struct ClusterOfTrack {
  std::uint64_t event;
  std::uint32_t track;
};

/// Simulations number their tracks alike, so only the clusters tell one from another.
void require_clusters_of(const io::DatasetReader& truth, const io::DatasetReader& result) {
  io::RecordCursor clusters(truth, io::RecordLayout<ClusterOfTrack>("clusters")
                                       .column("event", &ClusterOfTrack::event)
                                       .column("track", &ClusterOfTrack::track));
  io::RecordCursor measured(result, measured_layout());
  while (const auto event = clusters.peek()) {
    std::map<std::uint32_t, int> sizes;
    for (const ClusterOfTrack& cluster : clusters.take(*event)) ++sizes[cluster.track];
    for (const MeasuredTrack& track : measured.take(*event)) {
      if (std::reduce(track.n_clusters.begin(), track.n_clusters.end()) <= sizes[track.track]) continue;
      throw InputError(fmt::format("{}: track {} of {} has too many clusters, so this is not the result of that input",
                                   result.location("dedx"), track.track, event->text()));
    }
  }
}

}  // namespace

Validation validate_tpc(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter* matches) {
  io::RecordCursor true_tracks(truth, tpc_truth_layout());
  io::RecordCursor measured(result, measured_layout());
  TpcFigures figures;
  MatchTable table(matches, true_loss_rows_layout());
  while (const auto event = true_tracks.peek()) {
    std::map<std::uint32_t, std::size_t> by_id;
    std::vector<TrueLossRow> rows;
    for (const TrueEnergyLoss& track : true_tracks.take(*event)) {
      by_id.emplace(track.track, rows.size());
      rows.push_back({track});
    }
    for (const MeasuredTrack& track : measured.take(*event)) {
      if (!by_id.contains(track.track)) {
        throw InputError(fmt::format("{}: track {} of {} has no truth, so this is not the result of that input",
                                     result.location("dedx"), track.track, event->text()));
      }
      figures.add(rows[by_id[track.track]], track);
    }
    table.add(*event, rows);
  }
  measured.expect_end(truth.location("truth"));
  if (truth.has("clusters")) require_clusters_of(truth, result);
  table.flush();
  return figures.summarise();
}

}  // namespace kreco::simulation
