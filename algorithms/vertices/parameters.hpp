#pragma once

#include <array>
#include <cstdint>
#include <limits>

namespace kreco::vertices {

/// The team kernels, as `launch:` names them.
inline constexpr std::array kernel_names{"cluster", "split", "rank"};

enum class Clusterizer : std::uint8_t { density, dbscan, iterative, mixture };

/// The `vertices:` section, which docs/vertices.md explains. Lengths are in cm and momenta in GeV.
struct Parameters {
  int min_hits = 4;
  int min_quality = 1;
  float pt_min = 0.5f;
  float pt_max = 75.0f;

  Clusterizer clusterizer = Clusterizer::density;
  float eps = 0.07f;
  int min_neighbours = 2;
  float core_error_max = 0.01f;
  float pair_chi2_max = 9.0f;

  float first_fit_chi2_max = 50.0f;
  bool split = true;
  int split_min_ndof = 4;
  float split_chi2_per_ndof = 9.0f;
  int split_max_rounds = 20;
  float split_min_separation = 4.0f;
  float final_fit_chi2_max = 5000.0f;

  int min_tracks = 2;
  float error_scale_floor = 0.0f;

  float mixture_error_max = 0.08f;
  float mixture_reach = 0.3f;
  float mixture_merge_odds = 0.5f;
  float mixture_drop_odds = 0.1f;
  float mixture_share_min = 0.7f;
};

/// Throws a ParameterError for the first bad value.
void check(const Parameters& parameters);

/// Stands for `n_hits` or `quality` where a table has no such column.
inline constexpr int passes_any_cut = std::numeric_limits<int>::max();

// A track outside these bounds is never selected, whatever the cuts.
inline constexpr float largest_z = 1000.0f;
inline constexpr float least_z_error = 1e-6f;
inline constexpr float largest_z_error = 1000.0f;

}  // namespace kreco::vertices
