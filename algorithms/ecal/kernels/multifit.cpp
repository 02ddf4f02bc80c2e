// The multifit (CMS, JINST 15 (2020) P10002): a frame as a sum of pulses from ten bunch crossings.
// The samples' covariance depends on the amplitudes, so the fit alternates between the two.
//
// Unrolled whole, a pass would overflow a host's cache of decoded instructions and run at two thirds of the speed.
// So steps share code, and their outer loops are unrolled only on a device.

#include "kreco/core/math/lane_stores.hpp"
#include "kreco/ecal/kernels/nonnegative_least_squares.hpp"
#include "kreco/ecal/kernels/steps.hpp"

namespace kreco::ecal {
namespace {

using SampleMatrix = PackedMatrix<sample_count>;

/// A thread's scratch.
struct Matrices {
  SampleMatrix covariance;   ///< C, and then its factors
  PulseMatrix gram;          ///< P^T C^-1 P
  Samples noise_covariance;  ///< by distance in samples. It is read once a pass, and a GPU has no registers for it
  Floats padding;            ///< an odd number of words puts adjacent threads in different banks of a GPU's scratch
};

/// Where sample i falls on the shape of pulse p.
KRECO_INLINE constexpr int shape_index(int i, int p) { return i - p + shape_peak; }

/// The first sample to which pulse p contributes.
KRECO_INLINE constexpr int first_sample(int p) { return p > shape_peak ? p - shape_peak : 0; }

KRECO_INLINE constexpr int covariance_index(int i, int j) {
  return Window{shape_peak, shape_length}.covariance_index(i, j);
}

/// L^-1 x, of an x that is 0 before sample `first`.
KRECO_STEP void whiten(const SampleMatrix& factors, const Floats* x, int first, Samples& result) {
  Samples values;
  KRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) values[i] = x[i];
  forward_substitute(factors, values, first);
  KRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) result[i] = values[i];
}

/// What a pack's samples should look like, given the amplitudes.
class PulseModel {
 public:
  KRECO_INLINE PulseModel(const Detector& detector, const FramePack& pack, Floats pedestal_variance,
                          Samples& noise_covariance)
      : shape_([&](int lane) { return detector.shape(*pack.crystals[lane]); }),
        shape_covariance_([&](int lane) { return detector.covariance(*pack.crystals[lane]); }),
        noise_covariance_(noise_covariance) {
    const LaneRows<padded(sample_count)> correlation_rows(
        [&](int lane) { return detector.correlation(*pack.crystals[lane], pack.frames[lane]->range(in_time)); });
    const auto& correlation = correlation_rows.fetch();
    const Floats variance = square(pack.noise[int{in_time}]);
    KRECO_UNROLL
    for (int distance = 0; distance < sample_count; ++distance) {
      noise_covariance[distance] = fma(variance, correlation[distance], pedestal_variance);
    }
  }

  KRECO_INLINE void fill_noise_covariance(SampleMatrix& covariance) const {
    KRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      KRECO_UNROLL
      for (int j = 0; j <= i; ++j) covariance(i, j) = noise_covariance_[i - j];
    }
  }

  KRECO_STEP void fill_covariance(SampleMatrix& covariance, const Pulses& a) const {
    const auto& shape_covariance = shape_covariance_.fetch();
    Pulses squares;
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) squares[p] = square(a[p]);
    KRECO_UNROLL_ON_DEVICE
    for (int distance = 0; distance < sample_count; ++distance) {
      const Floats noise = noise_covariance_[distance];
      KRECO_UNROLL
      for (int j = 0; j < sample_count; ++j) {
        if (j + distance == sample_count) break;
        Floats entry = noise;
        KRECO_UNROLL
        for (int p = 0; p < pulse_count; ++p) {
          if (j < first_sample(p)) continue;
          const int k = shape_index(j, p);
          entry = fma(squares[p], shape_covariance[covariance_index(k, k) + distance], entry);
        }
        covariance(j + distance, j) = entry;
      }
      if (distance == 0) leave_matrices_in_scratch();  // here it keeps both CUDA and HIP from spilling
    }
  }

  /// Fills P^T C^-1 P and P^T C^-1 s from the factors of C.
  KRECO_STEP void fill_normal_equations(const SampleMatrix& factors, const Samples& signal, PulseMatrix& gram,
                                        Pulses& projection) const {
    // Every pulse is a window on the shape, with zeros before it.
    constexpr int zeros = first_sample(pulse_count - 1);
    const auto& shape = shape_.fetch();
    Array<Floats, zeros + shape_length> padded_shape;
    KRECO_UNROLL
    for (int k = 0; k < zeros + shape_length; ++k) padded_shape[k] = k < zeros ? 0.0f : shape[k - zeros];

    Samples whitened_signal;
    whiten(factors, signal.data(), 0, whitened_signal);
    Array<Samples, pulse_count> whitened;
    KRECO_UNROLL_ON_DEVICE
    for (int p = 0; p < pulse_count; ++p) {
      if (p % 2 == 0) leave_matrices_in_scratch();
      whiten(factors, &padded_shape[zeros + shape_index(0, p)], first_sample(p), whitened[p]);
    }
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) {
      keep_in_memory(whitened);
      // Sample by sample, so that the sums of a row advance side by side.
      Pulses row;
      Floats overlap = 0.0f;
      KRECO_UNROLL
      for (int i = first_sample(p); i < sample_count; ++i) {
        const Floats weighted = whitened[p][i] * factors(i, i);
        const auto add = [&](Floats& sum, Floats other) {
          sum = i == first_sample(p) ? weighted * other : fma(weighted, other, sum);
        };
        KRECO_UNROLL
        for (int q = 0; q <= p; ++q) add(row[q], whitened[q][i]);
        add(overlap, whitened_signal[i]);
      }
      projection[p] = overlap;
      KRECO_UNROLL
      for (int q = 0; q <= p; ++q) gram(p, q) = row[q];
    }
  }

  /// From the residual, because the expanded square cancels badly in single precision.
  [[nodiscard]] KRECO_STEP Floats chi2(const SampleMatrix& factors, const Samples& signal, const Pulses& a) const {
    const auto& shape = shape_.fetch();
    Samples residual;
    KRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) residual[i] = signal[i];
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) {
      KRECO_UNROLL
      for (int i = first_sample(p); i < sample_count; ++i) {
        residual[i] = fnma(a[p], shape[shape_index(i, p)], residual[i]);
      }
    }
    forward_substitute(factors, residual);
    Floats sum = 0.0f;
    KRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) sum = fma(square(residual[i]), factors(i, i), sum);
    return sum;
  }

 private:
  LaneRows<shape_length> shape_;
  LaneRows<padded(covariance_length)> shape_covariance_;
  const Samples& noise_covariance_;
};

struct Fit {
  Pulses amplitudes;
  Floats chi2;
  Mask failed;
};

struct Multifit {
  using Bounds = TwelveWarps;

  Batch batch;
  unsigned active_pulses;
  int max_iterations;
  float chi2_tolerance;
  Array<float, 2> pedestal_variance;  ///< by region

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    for_each_frame_pack<Matrices>(
        team, memory, batch, [](const Frame& frame) { return frame.fit_grade; },
        [&](const FramePack& pack, Matrices& matrices) { store_results(pack, fit(pack, matrices)); });
  }

  KRECO_INLINE Fit fit(const FramePack& pack, Matrices& matrices) const {
    const PulseModel model(batch.detector, pack, pack.by_region(pedestal_variance[0], pedestal_variance[1]),
                           matrices.noise_covariance);
    Fit result{{}, 0.0f, Mask(false)};
    Pulses& a = result.amplitudes;
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) a[p] = 0.0f;
    model.fill_noise_covariance(matrices.covariance);
    keep_in_memory(matrices.covariance);

    PulseMasks all_samples;
    KRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) all_samples[i] = Mask(true);
    Mask running(true);
    for (int pass = 1;; ++pass) {
      const Mask broken = factorise_rows(matrices.covariance, matrices.covariance, all_samples);
      Pulses projection;
      model.fill_normal_equations(matrices.covariance, pack.signal, matrices.gram, projection);
      leave_matrices_in_scratch();
      NonnegativeLeastSquares problem(matrices.gram, projection, active_pulses);
      if (pass == 1) problem.guess(a);
      problem.solve(a, running && !broken);

      const Floats explained = explained_chi2(a, projection);
      const Floats chi2 = model.chi2(matrices.covariance, pack.signal, a);
      const Mask failed = running && (broken || !is_finite(chi2));
      const Mask settled = abs(chi2 - result.chi2) < max(chi2_rounding(chi2, chi2 + explained), chi2_tolerance);
      result.failed = result.failed || failed;
      result.chi2 = select(running, chi2, result.chi2);
      running = running && !failed && !settled;
      if (pass == max_iterations || !any(running)) return result;
      model.fill_covariance(matrices.covariance, a);
    }
  }

  /// By how much the pulses lower the chi2.
  KRECO_INLINE static Floats explained_chi2(const Pulses& a, const Pulses& projection) {
    Floats explained = 0.0f;
    KRECO_UNROLL
    for (int p = 0; p < pulse_count; ++p) explained = fma(a[p], projection[p], explained);
    return explained;
  }

  KRECO_INLINE void store_results(const FramePack& pack, const Fit& result) const {
    store_rows(result.amplitudes, [&](int lane) { return &batch.rechits.bx_amplitude(pack.rows[lane], 0); });
    for (int lane = 0; pack.has(lane); ++lane) {
      const int row = pack.rows[lane];
      batch.rechits.chi2(row) = lane_of(result.chi2, lane);
      if ((lane_bits(result.failed) >> lane & 1U) != 0) {
        batch.frame(row).state = State::failed;
        batch.frame(row).time_grade = no_work;
      }
    }
  }
};

}  // namespace

void multifit(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Batch& batch) {
  unsigned active_pulses = 0;
  for (const int crossing : parameters.active_crossings()) active_pulses |= 1U << (crossing + in_time);
  const Multifit body{batch,
                      active_pulses,
                      parameters.max_iterations,
                      parameters.chi2_tolerance,
                      {square(parameters.barrel.pedestal_uncertainty), square(parameters.endcap.pedestal_uncertainty)}};
  launch_on_tiles(exec, kernel, batch.size(), sizeof(Matrices), body);
}

}  // namespace kreco::ecal
