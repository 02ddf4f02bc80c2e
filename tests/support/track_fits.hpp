#pragma once

// The track fit's results on the host, in the form of the reference's.

#include "kreco/tests/reference/track_input.hpp"
#include "kreco/tests/support/helix_deviation.hpp"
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

}  // namespace kreco::testing
