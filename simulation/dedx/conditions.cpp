// The simulated TPC's response, and the calibration that describes it.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kreco/core/polynomials/fit.hpp"
#include "kreco/simulation/dedx/simulation.hpp"
#include "kreco/simulation/elementary.hpp"
#include "kreco/simulation/random.hpp"

namespace kreco::simulation {
namespace {

using portable::squared;

/// The path over the pad's height, less the electrons lost on the drift.
double surviving_path(const RowCrossing& crossing) {
  const double path = std::sqrt(squared(crossing.slope) + 1 / (1 - squared(crossing.abs_snp)));
  return path * (1 - 0.0002 * (dedx::drift_length - crossing.abs_z));
}

std::vector<polynomials::Definition> fit_topology(const TpcSettings& settings) {
  const std::vector<int>& n = settings.vertices;
  const polynomials::Grid tot_grid{{0, 250, n[0]}, {0, 1.5, n[1]}, {0, 0.9, n[2]}, {2, 5, n[3]}, {30, 200, n[4]}};
  const polynomials::Grid max_grid{tot_grid[0], tot_grid[1], tot_grid[2], {0, 0.5, n[3]}, {-0.5, 0.5, n[4]}};
  polynomials::Fitter fitter;
  const auto fit = [&](const polynomials::Grid& grid, const polynomials::Fitter::Function& function) {
    const polynomials::Shape shape{dedx::topology_dim, settings.degree};
    return fitter.fit(shape, grid, function, std::max(settings.degree + 1, 2)).polynomial;
  };

  // The regions differ in the total charge only by their pads' height, which becomes the scale.
  std::vector topology(dedx::region_count, fit(tot_grid, [](std::span<const double> x) {
                         return tot_topology({x[0], x[1], x[2]}, x[3], x[4]);
                       }));
  for (const dedx::Region& region : dedx::regions) {
    topology.push_back(
        fit(max_grid, [&](std::span<const double> x) { return max_topology({x[0], x[1], x[2]}, region, x[3], x[4]); }));
  }
  for (int id = 0; polynomials::Definition & definition : topology) {
    definition.scale = dedx::regions[id++ % dedx::region_count].pad_height;
  }
  return topology;
}

}  // namespace

double tot_topology(const RowCrossing& crossing, double threshold, double charge) {
  return surviving_path(crossing) * (1 - 1.5 * threshold / std::clamp(charge, 30.0, 200.0));
}

double max_topology(const RowCrossing& crossing, const dedx::Region& region, double pad_offset, double rel_time) {
  constexpr double transverse_diffusion = 0.0209;  // sqrt(cm)
  constexpr double longitudinal_diffusion = 0.0221;
  constexpr double time_bin = 0.516;  // cm
  const double drift = dedx::drift_length - crossing.abs_z;
  const double row_variance = squared(region.pad_height) / 12;
  const double tan2 = squared(crossing.abs_snp) / (1 - squared(crossing.abs_snp));
  const double in_pads =
      (0.04 + squared(transverse_diffusion) * drift + row_variance * tan2) / squared(region.pad_width);
  const double in_time =
      0.25 + (squared(longitudinal_diffusion) * drift + row_variance * squared(crossing.slope)) / squared(time_bin);
  return surviving_path(crossing) * portable::exp(-(squared(pad_offset) / in_pads + squared(rel_time) / in_time) / 2) /
         (2 * std::numbers::pi * std::sqrt(in_pads * in_time));
}

dedx::Conditions simulate_tpc_conditions(const TpcSettings& settings, std::uint64_t seed) {
  Random random(seed, std::numeric_limits<std::uint64_t>::max());  // no event has this number
  const auto normal = [&](double mean, double sigma) { return static_cast<float>(random.normal(mean, sigma)); };
  const auto stack_parameters = [&] {
    dedx::StackParameters parameters{normal(1, 0.05)};
    std::generate(parameters.begin() + 1, parameters.end(), [&] { return normal(0, 0.01); });
    return parameters;
  };
  dedx::Conditions conditions{.topology = fit_topology(settings)};
  for (int sector = 0; sector < dedx::sector_count; ++sector) {
    for (int row = 0; row < dedx::row_count; ++row) {
      for (int pad = 0; pad < dedx::pad_rows[row].pads; ++pad) {
        conditions.pads.push_back({sector, row, pad, normal(1, 0.1), normal(1, 0.02), normal(3.5, 0.3)});
      }
    }
    for (int stack = 0; stack < dedx::stack_count; ++stack) {
      conditions.stack_corrections.push_back({sector, stack, stack_parameters(), stack_parameters()});
    }
  }
  return conditions;
}

}  // namespace kreco::simulation
