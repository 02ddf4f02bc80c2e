#pragma once

// The kernels of both methods, which take a pack of tracks from hits to results.

#include <cstdint>
#include <string>
#include <type_traits>

#include "kreco/core/math/lane_stores.hpp"
#include "kreco/core/teams/heavy_loop.hpp"
#include "kreco/tracks/kernels/material.hpp"
#include "kreco/tracks/kernels/pack_group.hpp"

namespace kreco::tracks {

struct HelixFit {
  CircleFit circle;
  LineFit line;
};

KRECO_INLINE Mask has_quality(const Settings& settings, const Region& region, const HelixFit& fit, Floats pt,
                              Floats chi2_ndof) {
  const auto& limit = settings.chi2_limit;
  return chi2_ndof < horner(min(pt, settings.chi2_pt_max), limit[3], limit[2], limit[1], limit[0]) &&
         pt > region.pt_min && abs(fit.circle.circle.d) < region.d0_max && abs(fit.line.z0) < region.z0_max;
}

/// `status` tells what was wrong before the fit. Spare lanes repeat a row, with the same values.
KRECO_STEP void write_tracks(const Settings& settings, const Tracks& tracks, const PerLane<int>& rows, int fitted_hits,
                             Ints status, const HelixFit& fit) {
  constexpr float least_q_over_pt = 1e-6f;
  const auto& [circle, errors, circle_chi2] = fit.circle;
  const LineFit& line = fit.line;
  const float per_k = settings.q_over_pt_per_k;
  const Floats q_over_pt = per_k * circle.k;
  const Floats pt = 1.0f / max(abs(q_over_pt), least_q_over_pt);
  const Floats chi2_ndof = (circle_chi2 + line.chi2) / to_float(2 * fitted_hits - 5);
  const Floats phi_q = per_k * errors.phi_k;
  const Floats d_q = per_k * errors.d_k;
  const Floats q_q = square(per_k) * errors.k_k;

  const Floats zero_if_finite =
      taint(circle.direction.x, circle.direction.y, circle.d, q_over_pt, line.cot_theta, line.z0, chi2_ndof) +
      taint(errors.phi_phi, errors.phi_d, phi_q, errors.d_d, d_q, q_q, line.cot_cot, line.cot_z0, line.z0_z0);
  const Mask sound = min(min(errors.phi_phi, errors.d_d), min(q_q, min(line.cot_cot, line.z0_z0))) > zero_if_finite;
  const Mask good = status == fitted && sound;
  status = select(status == fitted && !sound, Ints(no_result), status);
  const Region& region = fitted_hits == fewest_fitted_hits ? settings.triplet : settings.quadruplet;

  const auto scatter = [&, adjacent = !any(!(load(rows.data()) == lane_numbers() + rows[0]))](const auto& column,
                                                                                              auto values) {
    if (adjacent) {
      store(&column(rows[0]), values);
    } else {
      const auto lanes = unpack(values);
      for (int lane = 0; lane < lane_count; ++lane) column(rows[lane]) = lanes[lane];
    }
  };
  scatter(tracks.status, status);
  scatter(tracks.quality, increment(Ints(0), good && has_quality(settings, region, fit, pt, chi2_ndof)));
  scatter(tracks.phi, where(good, atan2(circle.direction.y, circle.direction.x)));
  scatter(tracks.d0, where(good, circle.d));
  scatter(tracks.q_over_pt, where(good, q_over_pt));
  scatter(tracks.cot_theta, where(good, line.cot_theta));
  scatter(tracks.z0, where(good, line.z0));
  scatter(tracks.z0_error, where(good, sqrt(line.z0_z0)));
  scatter(tracks.pt, where(good, pt));
  scatter(tracks.eta, where(good, asinh(line.cot_theta)));
  scatter(tracks.chi2_ndof, where(good, chi2_ndof));

  const Floats none = 0.0f;
  // clang-format off
  Column<15> cov{errors.phi_phi, errors.phi_d, phi_q, none,         none,
                                 errors.d_d,   d_q,   none,         none,
                                               q_q,   none,         none,
                                                      line.cot_cot, line.cot_z0,
                                                                    line.z0_z0};
  // clang-format on
  KRECO_UNROLL
  for (int entry = 0; entry < 15; ++entry) cov[entry] = where(good, cov[entry]);
  store_rows(cov, [&](int lane) { return &tracks.cov(rows[lane], 0); });
}

/// Fits a group of packs, from `first` on.
/// Method::middle(hits) picks the pre-fit's third hit, and Method::fit(settings, hits, prefit) gives a HelixFit.
template <class Method, int N, int Most>
KRECO_INLINE void fit_packs(const Settings& settings, const FitBatch& batch, int first, PackGroup<Most> each) {
  const auto rows = each([&](int k) {
    return unpack(load_within(batch.bins.rows_with(N), (first + k) * lane_count, batch.sizes[N - fewest_fitted_hits]));
  });
  const auto hit_rows = each([&](int k) { return find_hit_rows<N>(batch, rows[k]); });
  const auto hits = each([&](int k) { return gather_hits<N>(batch, settings.beam_spot, hit_rows[k]); });
  const auto circles =
      each([&](int k) { return circle_through(hits[k].first, Method::middle(hits[k]), hits[k].offset[N - 1]); });
  const auto starts = each([&](int k) {
    Prefit<N> start = prefit(settings, hits[k], circles[k]);
    if (settings.by_module) start.module_kinks = kinks_in_modules(settings, batch, rows[k], start);
    return start;
  });
  auto fits = each([&](int k) { return Method::fit(settings, hits[k], starts[k]); });
  for (int k = 0; k < each.count; ++k) {
    if (settings.by_module) add_beam_pipe(settings, hits[k].first, starts[k], fits[k].circle.covariance, fits[k].line);
    const Ints status = select(starts[k].degenerate, Ints(degenerate), Ints(fitted));
    write_tracks(settings, batch.tracks, rows[k], N, select(hits[k].usable, status, Ints(bad_hit)), fits[k]);
  }
}

KRECO_INLINE int packs_with(int hits, const FitBatch& batch) {
  return divide_up(batch.sizes[hits - fewest_fitted_hits], lane_count);
}

/// For a GPU: a kernel for each number of hits, so that short tracks need few registers.
template <class Method, int N = fewest_fitted_hits>
struct FitBin {
  Settings settings;
  FitBatch batch;

  KOKKOS_FUNCTION void operator()(int pack) const { fit_packs<Method, N>(settings, batch, pack, PackGroup<1>{1}); }

  void launch(const Exec& exec, const std::string& label) const {
    if (const int packs = packs_with(N, batch); packs > 0) {
      launch_heavy_loop(exec, label + "_" + std::to_string(N), packs, *this);
    }
    if constexpr (N < most_fitted_hits) FitBin<Method, N + 1>{settings, batch}.launch(exec, label);
  }
};

/// For a host: a thread takes the same slice of every bin. All bins list the events in about the same order, so a
/// slice's hits and results pass through the cache once, and not once for each bin.
template <class Method>
struct FitSlice {
  static constexpr int packs_a_slice = 32;
  static constexpr int packs_at_once = 8;

  Settings settings;
  FitBatch batch;
  int slices = 0;

  void operator()(int slice) const { fit_from<fewest_fitted_hits>(slice); }

  template <int N>
  void fit_from(std::int64_t slice) const {
    const auto start_of = [&](std::int64_t any) { return static_cast<int>(any * packs_with(N, batch) / slices); };
    for (int pack = start_of(slice), end = start_of(slice + 1); pack < end; pack += packs_at_once) {
      fit_packs<Method, N>(settings, batch, pack, PackGroup<packs_at_once>{min(packs_at_once, end - pack)});
    }
    if constexpr (N < most_fitted_hits) fit_from<N + 1>(slice);
  }

  void launch(const Exec& exec, const std::string& label) {
    int packs = 0;
    for (int hits = fewest_fitted_hits; hits <= most_fitted_hits; ++hits) packs += packs_with(hits, batch);
    slices = divide_up(packs, packs_a_slice);
    launch_heavy_loop(exec, label, slices, *this);
  }
};

template <class Method>
void fit_bins(const Exec& exec, const std::string& label, const Parameters& parameters, const FitBatch& batch) {
  using Kernel = std::conditional_t<takes_device_routes, FitBin<Method>, FitSlice<Method>>;
  Kernel{Settings(parameters, batch.sheets != nullptr), batch}.launch(exec, label);
}

}  // namespace kreco::tracks
