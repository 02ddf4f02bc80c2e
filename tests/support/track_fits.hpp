#pragma once

// The track fit's results on the host, in the form of the reference's.

#include <cmath>
#include <numbers>

#include "kreco/tests/reference/track_input.hpp"
#include "kreco/tests/reference/tracks_reference.hpp"
#include "kreco/tracks/fitter.hpp"

namespace kreco::testing {

struct FittedRow {
  int track;
  int n_hits;
  reference::FittedHelix helix;
  std::array<float, 3> derived;  ///< z0_error, pt, eta

  bool operator==(const FittedRow&) const = default;
};

inline std::vector<FittedRow> rows_of(const tracks::Tracks& tracks) {
  using reference::to_host;
  const std::array integers{to_host(tracks.track), to_host(tracks.n_hits), to_host(tracks.status),
                            to_host(tracks.quality)};
  const std::array reals{to_host(tracks.phi),       to_host(tracks.d0), to_host(tracks.q_over_pt),
                         to_host(tracks.cot_theta), to_host(tracks.z0), to_host(tracks.chi2_ndof),
                         to_host(tracks.z0_error),  to_host(tracks.pt), to_host(tracks.eta)};
  const std::vector<float> cov = to_host(tracks.cov);
  std::vector<FittedRow> rows(integers[0].size());
  for (std::size_t n = 0; n < rows.size(); ++n) {
    rows[n] = {integers[0][n],
               integers[1][n],
               {static_cast<tracks::Status>(integers[2][n]),
                integers[3][n] == 1,
                {reals[0][n], reals[1][n], reals[2][n], reals[3][n], reals[4][n]},
                {},
                reals[5][n]},
               {reals[6][n], reals[7][n], reals[8][n]}};
    std::copy_n(&cov[15 * n], 15, rows[n].helix.cov.begin());
  }
  return rows;
}

/// With the hits' local errors if there are modules, else with their global ones.
inline std::vector<FittedRow> fit_events(const reference::PixelEvents& events,
                                         const tracks::Parameters& parameters = {},
                                         std::span<const tracks::Module> modules = {},
                                         const LaunchSettings& launch = {}) {
  const reference::FitInput input = reference::to_device(events, modules.empty());
  tracks::Fitter fitter(parameters, modules, launch);
  const Exec exec;
  const tracks::Tracks fitted = fitter.run(exec, input.hits, input.candidates);
  exec.fence();
  return rows_of(fitted);
}

/// The largest difference of parameters, covariance or chi2, where 1 is the agreement that docs/tracks.md states.
inline double deviation(const reference::FittedHelix& actual, const reference::FittedHelix& expected) {
  if (actual.status != expected.status) return std::numeric_limits<double>::infinity();
  if (expected.status != tracks::fitted) return actual == expected ? 0 : std::numeric_limits<double>::infinity();
  const auto sigma = [&](int n) { return std::sqrt(expected.cov[std::array{0, 5, 9, 12, 14}[n]]); };
  double worst = std::abs(actual.chi2_ndof - expected.chi2_ndof) / (0.01 * (1 + expected.chi2_ndof));
  for (int row = 0, entry = 0; row < 5; ++row) {
    const double miss = actual.parameters[row] - expected.parameters[row];
    worst =
        std::max(worst, std::abs(row == 0 ? std::remainder(miss, 2 * std::numbers::pi) : miss) / (0.02 * sigma(row)));
    for (int column = row; column < 5; ++column, ++entry) {
      worst = std::max(worst, std::abs(actual.cov[entry] - expected.cov[entry]) / (0.01 * sigma(row) * sigma(column)));
    }
  }
  return worst;
}

}  // namespace kreco::testing
