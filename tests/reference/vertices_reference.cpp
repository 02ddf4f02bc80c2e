#include "kreco/tests/reference/vertices_reference.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "kreco/tests/reference/mixture_reference.hpp"

namespace kreco::reference {
namespace {

using vertices::Clusterizer;
using vertices::Parameters;

struct Track {
  float z;
  int number;
  float variance;
  double pt2;
  int row;
  int place = 0;
};

using Tracks = std::vector<Track>;

Tracks select(const Parameters& cut, std::span<const simulation::SimulatedTrack> event) {
  Tracks tracks;
  for (int row = 0; const simulation::SimulatedTrack& track : event) {
    const bool sane =
        std::isfinite(track.pt) && std::abs(track.z0) <= 1000 && track.z0_error >= 1e-6f && track.z0_error <= 1000;
    if (sane && track.n_hits >= cut.min_hits && track.quality >= cut.min_quality && track.pt >= cut.pt_min) {
      tracks.push_back(
          {track.z0, track.track, track.z0_error * track.z0_error, std::pow(std::min(track.pt, cut.pt_max), 2), row});
    }
    ++row;
  }
  std::ranges::sort(tracks, {}, [](const Track& track) { return std::pair(track.z, track.number); });
  for (int place = 0; Track & track : tracks) track.place = place++;
  return tracks;
}

class Clustering {
 public:
  Clustering(const Parameters& cut, const Tracks& tracks)
      : cut_(cut), tracks_(tracks), neighbours_(tracks.size()), parent_(tracks.size()) {
    const int count = static_cast<int>(tracks.size());
    std::iota(parent_.begin(), parent_.end(), 0);
    for (int i = 0; i < count; ++i) {
      if (tracks[i].variance > cut.core_error_max * cut.core_error_max) continue;
      for (const int j : near(i)) neighbours_[i] += linked(i, j) ? 1 : 0;
    }
    for (int i = 0; i < count; ++i) {
      if (cut.clusterizer == Clusterizer::density) {
        parent_[i] = nearest(
            i, [&](int j) { return neighbours_[j] > neighbours_[i] || (neighbours_[j] == neighbours_[i] && j < i); });
      } else if (!is_core(i)) {
        parent_[i] = nearest(i, [&](int j) { return is_core(j); });
      } else {
        for (const int j : near(i)) {
          if (is_core(j) && linked(i, j)) parent_[std::max(root(i), root(j))] = std::min(root(i), root(j));
        }
      }
    }
  }

  [[nodiscard]] std::map<int, Tracks> clusters() const {
    std::map<int, Tracks> by_root;
    for (const Track& track : tracks_) {
      if (is_core(root(track.place))) by_root[root(track.place)].push_back(track);
    }
    return by_root;
  }

 private:
  [[nodiscard]] float distance(int i, int j) const { return std::abs(tracks_[i].z - tracks_[j].z); }
  [[nodiscard]] bool is_core(int i) const { return neighbours_[i] >= cut_.min_neighbours; }
  [[nodiscard]] bool linked(int i, int j) const { return cut_.clusterizer == Clusterizer::dbscan || compatible(i, j); }
  [[nodiscard]] bool compatible(int i, int j) const {
    return distance(i, j) * distance(i, j) <= cut_.pair_chi2_max * (tracks_[i].variance + tracks_[j].variance);
  }

  /// The other tracks within eps: those before i going down, then those after it going up.
  [[nodiscard]] std::vector<int> near(int i) const {
    std::vector<int> found;
    for (int j = i - 1; j >= 0 && distance(i, j) <= cut_.eps; --j) found.push_back(j);
    for (int j = i + 1; j < std::ssize(tracks_) && distance(i, j) <= cut_.eps; ++j) found.push_back(j);
    return found;
  }

  template <class Test>
  [[nodiscard]] int nearest(int i, const Test& test) const {
    int best = i;
    for (const int j : near(i)) {
      if (compatible(i, j) && test(j) && (best == i || distance(i, j) < distance(i, best))) best = j;
    }
    return best;
  }

  [[nodiscard]] int root(int i) const {
    while (parent_[i] != i) i = parent_[i];
    return i;
  }

  const Parameters& cut_;
  const Tracks& tracks_;
  std::vector<int> neighbours_;
  std::vector<int> parent_;
};

struct Mean {
  double weight = 0;
  double z = 0;

  explicit Mean(const Tracks& tracks) {
    for (const Track& track : tracks) weight += 1.0 / track.variance;
    // From the first track, so that tracks which all have one z give exactly that z.
    for (const Track& track : tracks) z += (double{track.z} - tracks[0].z) / track.variance / weight;
    if (!tracks.empty()) z += tracks[0].z;
  }
};

struct Cluster {
  Mean mean;
  Tracks tracks;
  double chi2 = 0;

  Cluster(const Tracks& given, double chi2_cut) : mean(given) {
    for (const Track& track : given) {
      const double term = std::pow(track.z - mean.z, 2) / track.variance;
      if (term > chi2_cut) continue;
      tracks.push_back(track);
      chi2 += term;
    }
  }

  [[nodiscard]] int ndof() const { return static_cast<int>(tracks.size()) - 1; }
};

/// The two halves, or the cluster as it is.
std::vector<Tracks> split(const Parameters& cut, const Cluster& cluster) {
  if (cluster.ndof() < cut.split_min_ndof || cluster.chi2 < double{cut.split_chi2_per_ndof} * cluster.ndof()) {
    return {cluster.tracks};
  }
  const auto divide = [&](const auto& is_low) {
    std::vector<Tracks> halves(2);
    for (const Track& track : cluster.tracks) halves[is_low(track.z) ? 0 : 1].push_back(track);
    return halves;
  };
  std::vector<Tracks> halves = divide([&](double z) { return z < cluster.mean.z; });
  for (int round = 1; !halves[0].empty() && !halves[1].empty(); ++round) {
    const Mean low(halves[0]);
    const Mean high(halves[1]);
    const std::size_t low_size = halves[0].size();
    halves = divide([&](double z) { return std::abs(z - low.z) < std::abs(z - high.z); });
    if (halves[0].size() != low_size && round < cut.split_max_rounds) continue;
    if (std::pow(low.z - high.z, 2) / (1 / low.weight + 1 / high.weight) >= cut.split_min_separation) return halves;
    break;
  }
  return {cluster.tracks};
}

Vertex report(const Parameters& cut, const Cluster& cluster) {
  const bool has_spread = cluster.chi2 > 0 && cluster.tracks.front().z != cluster.tracks.back().z;
  const double scale = std::max(has_spread ? cluster.chi2 / cluster.ndof() : 1.0, double{cut.error_scale_floor});
  Vertex vertex{cluster.mean.z, std::sqrt(scale / cluster.mean.weight), cluster.chi2, 0, {}};
  for (const Track& track : cluster.tracks) {
    vertex.sum_pt2 += track.pt2;
    vertex.rows.push_back(track.row);
  }
  return vertex;
}

std::vector<Vertex> by_neighbours(const Parameters& parameters, const Tracks& tracks) {
  std::vector<Cluster> clusters;
  for (const auto& [root, members] : Clustering(parameters, tracks).clusters()) {
    const Cluster first_fit(members, parameters.first_fit_chi2_max);
    if (!parameters.split) {
      clusters.push_back(first_fit);
      continue;
    }
    for (const Tracks& part : split(parameters, first_fit)) clusters.emplace_back(part, parameters.final_fit_chi2_max);
  }
  std::erase_if(clusters, [&](const Cluster& cluster) { return std::ssize(cluster.tracks) < parameters.min_tracks; });
  std::ranges::sort(clusters, {}, [](const Cluster& cluster) { return cluster.tracks[0].place; });

  std::vector<Vertex> found;
  found.reserve(clusters.size());
  for (const Cluster& cluster : clusters) found.push_back(report(parameters, cluster));
  return found;
}

std::vector<Vertex> by_mixture(const Parameters& parameters, const Tracks& tracks) {
  std::vector<LineTrack> line;
  for (const Track& track : tracks) line.push_back({track.z, track.variance});
  std::vector<MixtureVertex> fitted = fit_mixture(parameters, line);
  std::erase_if(fitted, [&](const MixtureVertex& vertex) { return std::ssize(vertex.places) < parameters.min_tracks; });
  std::ranges::sort(fitted, {}, [](const MixtureVertex& vertex) { return vertex.places[0]; });

  std::vector<Vertex> found;
  for (const auto& [z, z_error, places] : fitted) {
    Vertex& vertex =
        found.emplace_back(Vertex{z, z_error * std::sqrt(std::max(1.0f, parameters.error_scale_floor)), 0, 0, {}});
    for (const int place : places) {
      vertex.chi2 += std::pow(tracks[place].z - z, 2) / tracks[place].variance;
      vertex.sum_pt2 += tracks[place].pt2;
      vertex.rows.push_back(tracks[place].row);
    }
  }
  return found;
}

}  // namespace

std::vector<Vertex> find_vertices(const Parameters& parameters, std::span<const simulation::SimulatedTrack> event) {
  const auto find = parameters.clusterizer == Clusterizer::mixture ? by_mixture : by_neighbours;
  std::vector<Vertex> found = find(parameters, select(parameters, event));
  std::ranges::stable_sort(found, std::greater{},
                           [](const Vertex& vertex) { return static_cast<float>(vertex.sum_pt2); });
  return found;
}

}  // namespace kreco::reference
