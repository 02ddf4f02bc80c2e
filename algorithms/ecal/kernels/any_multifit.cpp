// The multifit for sizes that are known only at run time, and the template fit, which also frees the triggered pulse's
// time. Times here are delays, in samples.

#include "kreco/ecal/kernels/any_pack.hpp"
#include "kreco/ecal/kernels/steps.hpp"

namespace kreco::ecal {
namespace {

struct Minimum {
  Floats chi2 = 0.0f;
  Floats shift = 0.0f;
  Floats shift_error = -1.0f;  ///< stays -1 unless the pulse is timed
};

struct AnyMultifit {
  using Bounds = TwelveWarps;

  Batch batch;
  AnyFit plan;
  AnyLayout layout;
  int max_iterations;
  float chi2_tolerance;
  Array<float, 2> pedestal_variance;  ///< by region
  int bunch_samples;
  bool has_template;
  float earliest;  ///< shift, as is the next
  float latest;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const Tile tile(team, memory, batch, [](const Frame& frame) { return frame.fit_grade; });
    Floats* const scratch = reinterpret_cast<Floats*>(memory.fixed) + std::ptrdiff_t{layout.size} * team.team_rank();
    for (int k = 0; k < layout.size; ++k) scratch[k] = 0.0f;
    AnyPack pack(layout, scratch);
    tile.deal(team, [&](const PerLane<int>& rows, int count) { reconstruct(pack, rows, count); });
  }

  KRECO_INLINE void reconstruct(AnyPack& pack, const PerLane<int>& rows, int count) const {
    pack.take_up(batch, rows, pedestal_variance);
    Mask failed(false);
    store_amplitudes(pack, fit(pack, false, failed).chi2, rows, count, Mask(true));
    for (int lane = 0; lane < count; ++lane) {
      if (!is_set(failed, lane)) continue;
      batch.frame(rows[lane]).state = State::failed;
      batch.frame(rows[lane]).time_grade = no_work;
    }
    if (!has_template) return;

    const Minimum shifted = fit(pack, true, failed);
    const Mask timed = !failed && shifted.shift_error >= 0.0f;
    store_amplitudes(pack, shifted.chi2, rows, count, timed);
    for (int lane = 0; lane < count; ++lane) {
      if (!is_set(timed, lane)) continue;
      batch.frame(rows[lane]).time_grade = 0;
      batch.rechits.time(rows[lane]) = lane_of(shifted.shift, lane);
      batch.rechits.time_error(rows[lane]) = lane_of(shifted.shift_error, lane);
    }
  }

  /// The passes over the lanes that have not failed. The fit with a shift goes on from the one without.
  KRECO_INLINE Minimum fit(const AnyPack& pack, bool with_shift, Mask& failed) const {
    Minimum result;
    if (with_shift && bunch_samples == 0) result.shift = pack.likeliest_peak() - to_float(batch.digis.peak_sample);
    Mask running = !failed;
    for (int pass = 1;; ++pass) {
      const bool is_first = pass == 1 && !with_shift;
      const Mask broken = is_first || layout.has_covariances ? pack.whiten(!is_first) : Mask(false);
      const Minimum found = with_shift ? minimise_over_shift(pack, result.shift, running && !broken)
                                       : minimise_in_time(pack, is_first, running && !broken);
      const Floats resolution = max(chi2_rounding(found.chi2, pack.signal_chi2(found.chi2)), chi2_tolerance);
      const Mask settled = abs(found.chi2 - result.chi2) < resolution;
      failed = failed || (running && (broken || !is_finite(found.chi2)));
      result = {select(running, found.chi2, result.chi2), select(running, found.shift, result.shift),
                select(running, found.shift_error, result.shift_error)};
      running = running && !failed && !settled;
      if (!layout.has_covariances || pass == max_iterations || !any(running)) return result;
    }
  }

  KRECO_INLINE static Minimum minimise_in_time(const AnyPack& pack, bool from_zero, Mask running) {
    pack.fill_normal_equations(false);
    if (from_zero) pack.solver.guess();
    pack.solver.solve(running);
    return {pack.residual().chi2};
  }

  /// Gauss-Newton steps, with the amplitudes fitted anew at each. The sign of the gradient narrows a bracket, which is
  /// halved whenever a step would leave it.
  [[nodiscard]] KRECO_STEP Minimum minimise_over_shift(const AnyPack& pack, Floats shift, Mask running) const {
    constexpr int most_steps = 40;
    constexpr float least_significance = 5.0f;
    // Below this, neighbouring crossings mimic a shift as closely as single precision can tell.
    constexpr float least_own_slope = 1e-5f;
    Floats low = earliest;
    Floats high = latest;
    for (int count = 1;; ++count) {
      pack.shift_pulse(plan, shift);
      pack.fill_normal_equations(true);
      pack.solver.solve(running);
      const AnyPack::Residual residual = pack.residual();
      const Floats own_slope = pack.own_slope_norm();
      const Floats least_slope = least_own_slope * pack.slope_norm();
      const Floats norm = select(own_slope > least_slope, own_slope, least_slope);
      const Floats error = 1.0f / (pack.amplitude() * sqrt(norm));
      const Floats step = residual.along_slope / (pack.amplitude() * norm);

      low = select(step > 0.0f, shift, low);
      high = select(step < 0.0f, shift, high);
      const Floats aim = shift + select(abs(step) < 1.0f, step, flip_sign(Floats(1.0f), step));
      const Floats next = select(aim > low && aim < high, aim, 0.5f * (low + high));
      const Floats tolerance = fma(0.01f, error, 1e-5f);
      running = running && pack.significance2() > square(least_significance / 2) && abs(step) > tolerance &&
                abs(next - shift) > tolerance;
      if (count == most_steps || !any(running)) {
        const Mask is_timed = pack.significance2() > square(least_significance) && own_slope > least_slope &&
                              error < 0.25f * (latest - earliest) && shift + step > earliest && shift + step < latest;
        return {residual.chi2, shift, select(is_timed, error, -1.0f)};
      }
      shift = select(running, next, shift);
    }
  }

  KRECO_INLINE static bool is_set(Mask mask, int lane) { return (lane_bits(mask) >> lane & 1U) != 0; }

  KRECO_STEP void store_amplitudes(const AnyPack& pack, Floats chi2, const PerLane<int>& rows, int count,
                                   Mask lanes) const {
    const int crossings = batch.rechits.bx_amplitude.extent_int(1);
    for (int lane = 0; lane < count; ++lane) {
      if (!is_set(lanes, lane)) continue;
      float* const amplitudes = &batch.rechits.bx_amplitude(rows[lane], 0);
      for (int entry = 0; entry < crossings && crossings > layout.pulses; ++entry) amplitudes[entry] = 0.0f;
      for (int p = 0; p < layout.pulses; ++p) amplitudes[layout.entries[p]] = lane_of(pack.solver.a[p], lane);
      batch.rechits.chi2(rows[lane]) = lane_of(chi2, lane);
    }
  }
};

}  // namespace

void any_multifit(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const AnyFit& plan,
                  const Batch& batch) {
  const FrontEnd& front_end = parameters.front_end;
  const bool has_template = parameters.chosen_time_method() == TimeMethod::template_fit;
  // A pulse may come anywhere in the frame, but no nearer to another crossing than to its own.
  const float spacing = front_end.bunch_samples == 0 ? infinity : to_float(front_end.bunch_samples);
  const AnyMultifit body{
      batch,
      plan,
      AnyLayout(parameters, plan, has_template),
      parameters.max_iterations,
      parameters.chi2_tolerance,
      {square(parameters.barrel.pedestal_uncertainty), square(parameters.endcap.pedestal_uncertainty)},
      front_end.bunch_samples,
      has_template,
      -min(spacing / 2, to_float(front_end.peak_sample) + 0.5f),
      min(spacing / 2, to_float(front_end.samples - front_end.peak_sample) - 0.5f)};
  launch_on_tiles(exec, kernel, batch.size(), sizeof(Floats) * body.layout.size, body);
}

}  // namespace kreco::ecal
