#pragma once

// A SIMD pack of frames of any size, with the steps of its fit.
//
// One panel has a column for each sample. Its rows are the covariance C, the active pulses with the triggered one last,
// the signal and, for the template, the triggered pulse's slope. Factorising C whitens all the rows below it.

#include "kreco/core/math/lane_indices.hpp"
#include "kreco/ecal/kernels/active_set.hpp"
#include "kreco/ecal/kernels/frames.hpp"

namespace kreco::ecal {

/// The sizes of a fit, and where its arrays begin in a thread's scratch, in packs.
struct AnyLayout {
  int samples;
  int pulses;
  int vectors;  ///< the rows below C
  Window window;
  bool has_covariances;
  Array<std::uint8_t, most_samples> peaks{};    ///< the sample on which each pulse peaks
  Array<std::uint8_t, most_samples> entries{};  ///< and its entry of `bx_amplitude`

  int normal = 0;
  int factors = 0;
  int amplitudes = 0;
  int offer = 0;
  int target = 0;
  int signal = 0;
  int noise = 0;
  int shape = 0;  ///< at its peak, with a frame's length on both sides
  int shape_covariance = 0;
  int size = 0;

  AnyLayout(const Parameters& parameters, const AnyFit& plan, bool has_slope)
      : samples(parameters.front_end.samples), window(plan.window), has_covariances(plan.has_covariances) {
    std::vector<int> crossings = parameters.active_crossings();
    std::erase(crossings, 0);
    crossings.push_back(0);
    pulses = static_cast<int>(crossings.size());
    vectors = pulses + (has_slope ? 2 : 1);
    for (int p = 0; p < pulses; ++p) {
      peaks[p] = parameters.front_end.peak_sample + parameters.front_end.bunch_samples * crossings[p];
      entries[p] = crossings[p] - parameters.front_end.first_crossing();
    }
    take(Panel::stride_for(samples + vectors) * samples);
    normal = take(Panel::stride_for(vectors) * vectors);
    factors = take(Panel::stride_for(vectors) * pulses);
    amplitudes = take(pulses);
    offer = take(Panel::stride_for(pulses));
    target = take(pulses);
    signal = take(samples);
    noise = take(samples);
    shape = take(2 * samples) + samples;
    shape_covariance = take(has_covariances ? window.covariance_count() : 0);
    size |= 1;  // an odd number of words puts adjacent threads in different banks of a GPU's scratch
  }

 private:
  int take(int count) { return std::exchange(size, size + count); }
};

/// Lane n of columns[k] becomes row_of(n)[k].
template <class RowOf>
KRECO_INLINE void load_columns(Floats* columns, int count, const RowOf& row_of) {
  PerLane<const float*> rows;
  for (int lane = 0; lane < lane_count; ++lane) rows[lane] = row_of(lane);
  for (int next = 0; next < count && count >= 4; next += 4) {
    const int k = min(next, count - 4);  // the last four may overlap those before
    const LaneRows<4> four([&](int lane) { return rows[lane] + k; });
    KRECO_UNROLL
    for (int j = 0; j < 4; ++j) columns[k + j] = four[j];
  }
  for (int k = 0; k < count && count < 4; ++k) columns[k] = gather([&](int lane) { return rows[lane][k]; });
}

class AnyPack {
 public:
  /// What the fitted pulses leave of the whitened signal.
  struct Residual {
    Floats chi2;
    Floats along_slope;
  };

  ActiveSet solver;

  /// `scratch` was zeroed before the thread's first pack.
  KRECO_INLINE AnyPack(const AnyLayout& layout, Floats* scratch)
      : solver{layout.pulses,
               {scratch + layout.normal, Panel::stride_for(layout.vectors)},
               {scratch + layout.factors, Panel::stride_for(layout.vectors)},
               scratch + layout.amplitudes,
               scratch + layout.offer,
               scratch + layout.target},
        layout_(layout),
        panel_{scratch, Panel::stride_for(layout.samples + layout.vectors)},
        signal_(scratch + layout.signal),
        noise_(scratch + layout.noise),
        shape_(scratch + layout.shape),
        shape_covariance_(scratch + layout.shape_covariance) {}

  /// Takes up the frames of these rechits, with all amplitudes 0. `pedestal_variance` is by region.
  KRECO_STEP void take_up(const Batch& batch, const PerLane<int>& rows, const Array<float, 2>& pedestal_variance) {
    const Readout& digis = batch.digis;
    const Detector& detector = batch.detector;
    const int samples = layout_.samples;
    PerLane<int> frames;
    PerLane<int> ranges;
    for (int lane = 0; lane < lane_count; ++lane) {
      frames[lane] = batch.rechits.frame(rows[lane]);
      crystals_[lane] = &batch.crystal(rows[lane]);
      ranges[lane] = range_of(digis.gain_id(frames[lane], digis.peak_sample));
    }
    if (digis.has_gains()) {
      for (int i = 0; i < samples; ++i) {
        signal_[i] = gather([&](int lane) { return digis.signal(*crystals_[lane], frames[lane], i); });
      }
    } else {
      const Floats pedestal = gather([&](int lane) { return crystals_[lane]->levels[level::pedestal(0)]; });
      load_columns(signal_, samples, [&](int lane) { return &digis.waveform(frames[lane], 0); });
      for (int i = 0; i < samples; ++i) signal_[i] = (signal_[i] - pedestal) * digis.polarity;
    }

    const Floats variance = square(gather([&](int lane) {
      return crystals_[lane]->levels[level::noise(ranges[lane])] * crystals_[lane]->factor(ranges[lane]);
    }));
    const Floats common = gather([&](int lane) { return pedestal_variance[crystals_[lane]->region]; });
    load_columns(noise_, samples, [&](int lane) { return detector.correlation(*crystals_[lane], ranges[lane]); });
    for (int i = 0; i < samples; ++i) noise_[i] = fma(variance, noise_[i], common);

    const Window window = layout_.window;
    load_columns(shape_ - window.lead, window.length, [&](int lane) { return detector.shape(*crystals_[lane]); });
    load_columns(shape_covariance_, layout_.has_covariances ? window.covariance_count() : 0,
                 [&](int lane) { return detector.covariance(*crystals_[lane]); });
    for (int p = 0; p < layout_.pulses; ++p) solver.a[p] = 0.0f;
  }

  /// Fills the panel and factorises C, which is the noise alone or grows with the amplitudes. Returns where that
  /// failed.
  [[nodiscard]] KRECO_STEP Mask whiten(bool with_amplitudes) const {
    const Panel panel = panel_;
    const int samples = layout_.samples;
    const int pulses = layout_.pulses;
    const Floats* const noise = noise_;
    const Floats* const shape = shape_;
    for (int j = 0; j < samples; ++j) {
      Floats* const column = &panel(0, j);
      for (int i = j; i < samples; ++i) column[i] = noise[i - j];
      column[samples + pulses] = signal_[j];
    }
    for (int p = 0; p < pulses; ++p) {
      const int peak = layout_.peaks[p];
      for (int j = 0; j < samples; ++j) panel(samples + p, j) = shape[j - peak];
      if (with_amplitudes) add_shape_covariance(square(solver.a[p]), peak);
    }
    return cholesky(panel, panel, samples, samples + pulses + 1, [](int) { return Mask(true); });
  }

  /// Delays the triggered pulse by this many samples, and whitens it and its slope.
  KRECO_STEP void shift_pulse(const AnyFit& plan, Floats shift) const {
    PerLane<FineShape> shapes;
    for (int lane = 0; lane < lane_count; ++lane) shapes[lane] = plan.fine_shapes(crystals_[lane]->shape);
    const Ints steps = gather([&](int lane) { return shapes[lane].steps; });
    const Ints first = gather([&](int lane) { return 1 - FineShape::margin - shapes[lane].before; });
    const Ints last = gather([&](int lane) { return shapes[lane].after + 2; });
    // Catmull and Rom's cubic through four entries. All samples lie at the same fraction f between two of them.
    const Floats place = -shift * to_float(steps);
    const Floats f = place - floor(place);
    const Floats slope_scale = -0.5f * to_float(steps);
    Ints entry = to_int(floor(place)) - steps * int{layout_.peaks[layout_.pulses - 1]};

    const Panel panel = panel_;
    const int row = layout_.samples + layout_.pulses - 1;
    for (int j = 0; j < layout_.samples; ++j, entry = entry + steps) {
      const PerLane<int> below = unpack(select(entry < first, first, min(entry, last)));
      const LaneRows<4> h([&](int lane) { return &plan.fine_values(shapes[lane].peak + below[lane] - 1); });
      const Floats linear = h[2] - h[0];
      const Floats cubic = fma(h[1] - h[2], 3.0f, h[3] - h[0]);
      const Floats quadratic = (h[0] - h[1]) + (h[2] - h[1]) - cubic;
      const Floats height = fma(0.5f * f, fma(f, fma(f, cubic, quadratic), linear), h[1]);
      const Floats slope = slope_scale * fma(f, fma(3.0f * f, cubic, 2.0f * quadratic), linear);
      panel.set_block(row, j, panel.subtract_row_products({height, signal_[j], slope, 0.0f}, row, j, j), panel(j, j));
    }
  }

  /// The products of the whitened pulses with each other, the signal and perhaps the slope.
  KRECO_STEP void fill_normal_equations(bool with_slope) const {
    const Panel whitened{panel_.entries + layout_.samples, panel_.stride};
    const Panel normal = solver.normal;
    const int samples = layout_.samples;
    const int pulses = layout_.pulses;
    const int rows = pulses + (with_slope ? 2 : 1);
    for (int p = 0; p < (with_slope ? rows : pulses); ++p) {
      for (int row = p; row < rows; row += block_rows) {
        normal.set_block(row, p, whitened.subtract_row_products({0.0f, 0.0f, 0.0f, 0.0f}, row, p, samples), -1.0f);
      }
      for (int q = 0; q < p; ++q) normal(q, p) = normal(p, q);
    }
  }

  /// From the samples, because the expanded square cancels badly in single precision. Without a slope, `along_slope`
  /// means nothing.
  [[nodiscard]] KRECO_STEP Residual residual() const {
    const int pulses = layout_.pulses;
    Residual sums{0.0f, 0.0f};
    for (int j = 0; j < layout_.samples; ++j) {
      const Floats* const whitened = &panel_(layout_.samples, j);
      Floats rest = whitened[pulses];
      for (int p = 0; p < pulses; ++p) rest = fnma(solver.a[p], whitened[p], rest);
      sums = {fma(rest, rest, sums.chi2), fma(rest, whitened[pulses + 1], sums.along_slope)};
    }
    return sums;
  }

  /// The chi2 of no pulse at all.
  [[nodiscard]] KRECO_INLINE Floats signal_chi2(Floats chi2) const {
    for (int p = 0; p < solver.count; ++p) chi2 = fma(solver.a[p], solver.normal(solver.count, p), chi2);
    return chi2;
  }

  [[nodiscard]] KRECO_INLINE Floats amplitude() const { return solver.a[solver.count - 1]; }
  /// The amplitude over the error that it would have alone, squared.
  [[nodiscard]] KRECO_INLINE Floats significance2() const {
    return square(amplitude()) * solver.normal(solver.count - 1, solver.count - 1);
  }
  [[nodiscard]] KRECO_INLINE Floats slope_norm() const { return solver.normal(solver.count + 1, solver.count + 1); }

  /// The part of slope_norm() that no change of the free amplitudes can mimic.
  [[nodiscard]] KRECO_STEP Floats own_slope_norm() const {
    const int pulses = solver.count;
    cholesky(solver.normal, solver.factors, pulses, pulses + 2, [&](int p) { return solver.a[p] > 0.0f; });
    Floats norm = slope_norm();
    for (int p = 0; p < pulses; ++p) norm = fnma(solver.factors(pulses + 1, p), solver.factors(pulses + 1, p), norm);
    return norm;
  }

  /// The sample on which one pulse in white noise would peak.
  [[nodiscard]] KRECO_STEP Floats likeliest_peak() const {
    Floats likeliest = to_float(layout_.peaks[layout_.pulses - 1]);
    Floats best = 0.0f;
    for (int peak = 0; peak < layout_.samples; ++peak) {
      Floats overlap = 0.0f;
      Floats norm = 0.0f;
      for (int i = 0; i < layout_.samples; ++i) {
        overlap = fma(shape_[i - peak], signal_[i], overlap);
        norm = fma(shape_[i - peak], shape_[i - peak], norm);
      }
      const Floats score = overlap / sqrt(norm);
      likeliest = select(score > best, to_float(peak), likeliest);
      best = select(score > best, score, best);
    }
    return likeliest;
  }

 private:
  KRECO_INLINE void add_shape_covariance(Floats weight, int peak) const {
    const Window window = layout_.window;
    const int start = peak - window.lead;
    const int end = min(layout_.samples, start + window.length);
    for (int j = max(start, 0); j < end; ++j) {
      Floats* const column = &panel_(j, j);
      const Floats* const entries = shape_covariance_ + window.covariance_index(j - start, j - start);
      for (int i = 0; i < end - j; ++i) column[i] = fma(weight, entries[i], column[i]);
    }
  }

  const AnyLayout& layout_;
  Panel panel_;
  Floats* signal_;
  Floats* noise_;  ///< its covariance, by distance
  Floats* shape_;
  Floats* shape_covariance_;
  PerLane<const Crystal*> crystals_{};
};

}  // namespace kreco::ecal
