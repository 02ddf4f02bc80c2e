// The ratio method (CMS, JINST 5 (2010) T03011): the ratio of two samples of a pulse does not depend on its amplitude,
// and so measures its time. Times here are the position of the peak, in samples.

#include <algorithm>
#include <numbers>

#include "kreco/core/math/side_by_side.hpp"
#include "kreco/core/math/vector_math.hpp"
#include "kreco/ecal/kernels/steps.hpp"

namespace kreco::ecal {
namespace {

constexpr int pair_count = sample_count * (sample_count - 1) / 2;
constexpr int polynomial_terms = 8;
constexpr float least_ratio = 0.001f;
constexpr float log2_e = std::numbers::log2e_v<float>;

KRECO_INLINE constexpr int pair_index(int i, int j) { return j * (j - 1) / 2 + i; }

struct RegionConstants {
  float alpha;
  float beta;
  Array<float, sample_count> largest_ratio;  ///< by the distance between the samples
  Array<float, polynomial_terms> polynomial;
  float polynomial_from;
  float polynomial_to;
};

struct Measurement {
  Floats value;
  Floats error;
};

class WeightedMean {
 public:
  KRECO_INLINE void add(Mask lanes, Floats value, Floats error) {
    const Floats weight = 1.0f / square(error);
    weights_ += where(lanes, weight);
    weighted_values_ += where(lanes, weight * value);
  }
  [[nodiscard]] KRECO_INLINE Mask exists() const { return weights_ > 0.0f; }
  [[nodiscard]] KRECO_INLINE Measurement result() const { return {weighted_values_ / weights_, 1.0f / sqrt(weights_)}; }

 private:
  Floats weights_ = 0.0f;
  Floats weighted_values_ = 0.0f;
};

/// A sum of products over the samples. Odd and even ones are added apart, which halves the wait for it.
class SplitSum {
 public:
  KRECO_INLINE void add(int sample, Floats a, Floats b) { parts_[sample % 2] = fma(a, b, parts_[sample % 2]); }
  [[nodiscard]] KRECO_INLINE Floats total() const { return parts_[0] + parts_[1]; }

 private:
  Array<Floats, 2> parts_{0.0f, 0.0f};
};

/// The model pulse, at one time, fitted to the samples.
struct PulseFit {
  Floats amplitude;
  Floats chi2;  ///< for each sample
  Mask exists;
};

/// A pack's samples above their own pedestal.
class Pulse {
 public:
  Floats alpha;
  Floats beta;
  Floats rise_time;
  Floats noise_at_peak = 0.0f;

  KRECO_INLINE Pulse(const FramePack& pack, const RegionConstants& barrel, const RegionConstants& endcap)
      : alpha(pack.by_region(barrel.alpha, endcap.alpha)),
        beta(pack.by_region(barrel.beta, endcap.beta)),
        rise_time(alpha * beta),
        inverse_rise_time_(1.0f / rise_time),
        pedestal_variance_(1.0f /
                           to_float(gather([&](int lane) { return int{pack.frames[lane]->own_pedestal_samples}; }))) {
    const Floats pedestal = gather([&](int lane) { return pack.frames[lane]->own_pedestal; });
    Floats peak = -infinity;
    KRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      const Floats height = select(pack.gain_id[i] == 1.0f, pack.adc[i] - pedestal, pack.signal[i]);
      noise_at_peak = select(height > peak, pack.noise[i], noise_at_peak);
      peak = max(height, peak);
      // The barrel's amplifier cannot follow the edge that leads to a gain switch.
      const Mask usable = pack.endcap || pack.gain_id[min(i + 1, sample_count - 1)] <= pack.gain_id[i];
      height_[i] = where(usable, height);
      weight_[i] = where(usable, 1.0f / square(pack.noise[i]));
      const Floats inverse = 1.0f / height;
      noise_variance_[i] = square(pack.noise[i] * inverse);
      rounding_variance_[i] = square(0.289f * inverse);
    }
  }

  [[nodiscard]] KRECO_INLINE Measurement ratio(int i, int j) const {
    const Floats ratio = height_[i] / height_[j];
    const Floats from_pedestal =
        fma(square(ratio - 1.0f), noise_variance_[j] * pedestal_variance_, rounding_variance_[j]);
    return {ratio, sqrt(fma(square(ratio), noise_variance_[i] + noise_variance_[j], from_pedestal))};
  }

  [[nodiscard]] KRECO_INLINE Mask keeps(int i, int j, const Measurement& ratio, Floats largest) const {
    return min(height_[i], height_[j]) > 1.0f && ratio.error < 1.0f && ratio.value > least_ratio &&
           ratio.value < largest;
  }

  [[nodiscard]] KRECO_STEP PulseFit fit_at(Floats time) const {
    // The shape is (u e^(1 - u))^alpha, where u is the time since the pulse began, in rise times.
    constexpr float least_u = 1e-6f;
    constexpr int at_once = 5;
    const Floats decay = alpha * log2_e;
    Samples u;
    Samples shape;
    KRECO_UNROLL
    for (int first = 0; first < sample_count; first += at_once) {
      Array<Floats, at_once> x;
      KRECO_UNROLL
      for (int n = 0; n < at_once; ++n) {
        x[n] = u[first + n] = max(fma(to_float(first + n) - time, inverse_rise_time_, 1.0f), least_u);
      }
      x = log2_of_each(x);
      KRECO_UNROLL
      for (int n = 0; n < at_once; ++n) shape[first + n] = fma(alpha, x[n], fnma(decay, u[first + n], decay));
    }
    SplitSum overlaps;
    SplitSum norms;
    KRECO_UNROLL
    for (int first = 0; first < sample_count; first += at_once) {
      Array<Floats, at_once> x;
      KRECO_UNROLL
      for (int n = 0; n < at_once; ++n) x[n] = shape[first + n];
      x = exp2_of_each(x);
      KRECO_UNROLL
      for (int i = first; i < first + at_once; ++i) {
        shape[i] = where(u[i] > least_u, x[i - first]);
        const Floats weighted = weight_[i] * shape[i];
        overlaps.add(i, weighted, height_[i]);
        norms.add(i, weighted, shape[i]);
      }
    }
    const Floats norm = norms.total();
    const Floats amplitude = where(norm > 0.0f, overlaps.total() / norm);
    return {amplitude, chi2_of([&](int i) { return fnma(amplitude, shape[i], height_[i]); }), norm > 0.0f};
  }

  /// The chi2 of no pulse at all: the best constant.
  [[nodiscard]] KRECO_INLINE Floats flat_chi2() const {
    Floats sum = 0.0f;
    Floats weights = 0.0f;
    KRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      sum = fma(weight_[i], height_[i], sum);
      weights += weight_[i];
    }
    const Floats level = sum / weights;
    return chi2_of([&](int i) { return height_[i] - level; });
  }

 private:
  template <class Residual>
  [[nodiscard]] KRECO_INLINE Floats chi2_of(const Residual& residual) const {
    SplitSum sum;
    KRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) sum.add(i, weight_[i], square(residual(i)));
    return sum.total() * (1.0f / sample_count);
  }

  Floats inverse_rise_time_;
  Floats pedestal_variance_;  ///< of the frame's own pedestal, as a fraction of a sample's
  Samples height_;
  Samples weight_;
  Samples noise_variance_;  ///< relative, as is the next
  Samples rounding_variance_;
};

/// A thread's scratch. A lane takes its pairs in order, so its k-th kept pair can take the place of pair k.
struct PairLists {
  /// At first the ratio less and plus its error, and then the time. The last entry serves lanes that have run out of
  /// pairs.
  Array<Measurement, pair_count + 1> entries;
  /// At first the pair's samples, and then its chi2, which is infinite where the pair is no candidate.
  Array<Floats, pair_count + 1> notes;

  KRECO_INLINE Floats& low_ratio(int pair) { return entries[pair].value; }
  KRECO_INLINE Floats& high_ratio(int pair) { return entries[pair].error; }
  KRECO_INLINE Measurement& time(int kept) { return entries[kept]; }
  KRECO_INLINE Floats& samples(int kept) { return notes[kept]; }
  KRECO_INLINE Floats& chi2(int kept) { return notes[kept]; }
};

/// The pairs that each lane keeps, handed out one at a time. Each lane walks its own list.
class PairQueue {
 public:
  KRECO_INLINE void keep(int pair, Mask lanes) {
    Ints& word = words_[pair / word_bits];
    word = word + bits_of(where(lanes, from_bits(Ints(1 << pair % word_bits))));
  }

  /// Calls body(PerLane<int> pairs) until all lanes are done. A lane that is done gets `pair_count`.
  template <class Body>
  KRECO_INLINE void drain(const Body& body) const {
    const PerLane<int> low = unpack(words_[0]);
    const PerLane<int> high = unpack(words_[1]);
    PerLane<std::uint64_t> left;
    int longest = 0;
    for (int lane = 0; lane < lane_count; ++lane) {
      left[lane] = static_cast<std::uint64_t>(high[lane]) << word_bits | static_cast<std::uint64_t>(low[lane]);
      longest = max(longest, Kokkos::Experimental::popcount_builtin(left[lane]));
    }
    for (int turn = 0; turn < longest; ++turn) {
      PerLane<int> pairs;
      KRECO_UNROLL
      for (int lane = 0; lane < lane_count; ++lane) {
        pairs[lane] = Kokkos::Experimental::countr_zero_builtin(left[lane] | std::uint64_t{1} << pair_count);
        left[lane] &= left[lane] - 1;
      }
      body(pairs);
    }
  }

 private:
  static constexpr int word_bits = 30;
  Array<Ints, 2> words_{0, 0};
};

struct RatioTime {
  using Bounds = TwelveWarps;

  Batch batch;
  RegionConstants barrel;
  RegionConstants endcap;
  Array<int, pair_count + 1> pair_samples;  ///< 16 x the first sample + the distance to the second; 0 for no pair

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    for_each_frame_pack<PairLists>(
        team, memory, batch, [](const Frame& frame) { return frame.time_grade; },
        [&](const FramePack& pack, PairLists& lists) {
          const Measurement delay = measure_delay(pack, lists);
          for (int lane = 0; pack.has(lane); ++lane) {
            batch.rechits.time(pack.rows[lane]) = lane_of(delay.value, lane);
            batch.rechits.time_error(pack.rows[lane]) = lane_of(delay.error, lane);
          }
        });
  }

  /// From the in-time sample. No time is 0 with error -1.
  KRECO_INLINE Measurement measure_delay(const FramePack& pack, PairLists& lists) const {
    const Pulse pulse(pack, barrel, endcap);
    const WeightedMean candidates = model_time(pulse, find_ratios(pack, pulse, lists), lists);
    if (!any(candidates.exists())) return {0.0f, -1.0f};
    Measurement time = candidates.result();
    const PulseFit fit = pulse.fit_at(time.value);
    const Mask found = candidates.exists() && fit.exists && fit.chi2 <= pulse.flat_chi2();

    // From 5 to 10 times the noise, the polynomial takes over from the model pulse.
    const Floats weight = min((fit.amplitude / pulse.noise_at_peak - 5.0f) / 5.0f, 1.0f);
    if (any(found && weight > 0.0f)) {
      const WeightedMean neighbours = polynomial_time(pack, pulse);
      const Measurement other = neighbours.result();
      const auto blend = [&](Floats own, Floats others) {
        return select(weight > 0.0f && neighbours.exists(), fma(weight, others, (1.0f - weight) * own), own);
      };
      time = {blend(time.value, other.value), blend(time.error, other.error)};
    }
    const Mask measured = found && is_finite(time.value) && is_finite(time.error);
    return {where(measured, time.value - to_float(in_time)), select(measured, time.error, -1.0f)};
  }

  KRECO_STEP PairQueue find_ratios(const FramePack& pack, const Pulse& pulse, PairLists& lists) const {
    PairQueue queue;
    KRECO_UNROLL
    for (int distance = 1; distance < sample_count; ++distance) {
      const Floats largest = pack.by_region(barrel.largest_ratio[distance], endcap.largest_ratio[distance]);
      KRECO_UNROLL
      for (int i = 0; i < sample_count - distance; ++i) {
        const int pair = pair_index(i, i + distance);
        const Measurement ratio = pulse.ratio(i, i + distance);
        lists.low_ratio(pair) = max(ratio.value - ratio.error, least_ratio);
        lists.high_ratio(pair) = min(ratio.value + ratio.error, largest);
        queue.keep(pair, pulse.keeps(i, i + distance, ratio, largest));
      }
    }
    lists.low_ratio(pair_count) = lists.high_ratio(pair_count) = 1.0f;
    return queue;
  }

  /// Moves each lane's kept pairs to the front, and returns the most that any has. One more entry is valid.
  KRECO_STEP int close_up(const PairQueue& queue, PairLists& lists) const {
    int count = 0;
    queue.drain([&](const PerLane<int>& pairs) {
      lists.samples(count) = from_bits(gather([&](int lane) { return pair_samples[pairs[lane]]; }));
      lists.low_ratio(count) = gather([&](int lane) { return lane_of(lists.low_ratio(pairs[lane]), lane); });
      lists.high_ratio(count) = gather([&](int lane) { return lane_of(lists.high_ratio(pairs[lane]), lane); });
      ++count;
    });
    lists.samples(count) = 0.0f;
    lists.low_ratio(count) = lists.high_ratio(count) = 1.0f;
    return count;
  }

  /// Turns ratios into times, for two kept pairs at once.
  KRECO_STEP static void propose_times(const Pulse& pulse, int count, PairLists& lists) {
    const Floats inverse_alpha = 1.0f / pulse.alpha;
    const Floats decay = log2_e / pulse.beta;
    for (int k = 0; k < count; k += 2) {
      const Array<Ints, 2> samples{bits_of(lists.samples(k)), bits_of(lists.samples(k + 1))};
      const Array<Floats, 2> distance{to_float(samples[0] & 15), to_float(samples[1] & 15)};
      auto x =
          log2_of_each<4>({lists.low_ratio(k), lists.high_ratio(k), lists.low_ratio(k + 1), lists.high_ratio(k + 1)});
      KRECO_UNROLL
      for (int n = 0; n < 4; ++n) x[n] = (distance[n / 2] * decay - x[n]) * inverse_alpha;
      x = exp2_of_each(x);
      KRECO_UNROLL
      for (int n = 0; n < 2; ++n) {
        // How long before the first sample the pulse began. At the largest ratio, rounding must not turn a very early
        // pulse into a very late one.
        const Floats shortest = distance[n] / max(x[2 * n] - 1.0f, 1e-7f);
        const Floats longest = distance[n] / max(x[2 * n + 1] - 1.0f, 1e-7f);
        lists.time(k + n) = {fma(shortest + longest, -0.5f, to_float(samples[n] >> 4) + pulse.rise_time),
                             0.5f * abs(longest - shortest)};
      }
    }
  }

  /// Each kept pair proposes a time. Those at which the model pulse fits nearly best are averaged.
  KRECO_INLINE WeightedMean model_time(const Pulse& pulse, const PairQueue& queue, PairLists& lists) const {
    const int count = close_up(queue, lists);
    propose_times(pulse, count, lists);
    Floats best = infinity;
    for (int k = 0; k < count; ++k) {
      const Mask plausible = lists.time(k).value > 0.0f && lists.time(k).error > 0.0f;
      const Floats chi2 = any(plausible) ? pulse.fit_at(lists.time(k).value).chi2 : 0.0f;
      lists.chi2(k) = select(plausible && chi2 > 0.0f, chi2, infinity);
      best = min(lists.chi2(k), best);
    }
    WeightedMean mean;
    for (int k = 0; k < count; ++k) mean.add(lists.chi2(k) - best < 1.0f, lists.time(k).value, lists.time(k).error);
    return mean;
  }

  /// From the ratios of neighbouring samples, by a polynomial fitted to measured pulses.
  [[nodiscard]] KRECO_STEP WeightedMean polynomial_time(const FramePack& pack, const Pulse& pulse) const {
    const Floats largest = pack.by_region(barrel.largest_ratio[1], endcap.largest_ratio[1]);
    const Floats from = pack.by_region(barrel.polynomial_from, endcap.polynomial_from);
    const Floats to = pack.by_region(barrel.polynomial_to, endcap.polynomial_to);
    WeightedMean mean;
    KRECO_UNROLL
    for (int i = 0; i < sample_count - 1; ++i) {
      const Measurement ratio = pulse.ratio(i, i + 1);
      const Mask usable = pulse.keeps(i, i + 1, ratio, largest) && ratio.value >= from && ratio.value <= to;
      Floats since_peak = 0.0f;
      Floats slope = 0.0f;
      KRECO_UNROLL
      for (int power = polynomial_terms - 1; power >= 0; --power) {
        slope = fma(slope, ratio.value, since_peak);
        since_peak = fma(since_peak, ratio.value, pack.by_region(barrel.polynomial[power], endcap.polynomial[power]));
      }
      const Floats error = ratio.error * abs(slope);
      mean.add(usable && error > 0.0f, to_float(i) - since_peak, error);
    }
    return mean;
  }
};

RegionConstants constants_of(const RegionParameters& region) {
  RegionConstants constants{region.alpha, region.beta, {}, {}, region.ratio_limits[0], region.ratio_limits[1]};
  for (int distance = 0; distance < sample_count; ++distance) {
    constants.largest_ratio[distance] = exp(to_float(distance) / region.beta) - least_ratio;
  }
  std::ranges::copy(region.time_polynomial, constants.polynomial.data());
  return constants;
}

}  // namespace

void ratio_time(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Batch& batch) {
  RatioTime body{batch, constants_of(parameters.barrel), constants_of(parameters.endcap), {}};
  for (int j = 1; j < sample_count; ++j) {
    for (int i = 0; i < j; ++i) body.pair_samples[pair_index(i, j)] = 16 * i + j - i;
  }
  launch_on_tiles(exec, kernel, batch.size(), sizeof(PairLists), body);
}

}  // namespace kreco::ecal
