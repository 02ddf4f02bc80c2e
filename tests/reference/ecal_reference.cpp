#include "kreco/tests/reference/ecal_reference.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "kreco/tests/reference/multifit_tools.hpp"

namespace kreco::reference {
namespace {

using namespace ecal;
constexpr int n = sample_count;
using Vector = Eigen::Matrix<double, n, 1>;
using Matrix = Eigen::Matrix<double, n, n>;

struct Samples {
  std::array<int, n> range{};
  Vector signal;
  Vector noise;

  Samples(const Channel& channel, const simulation::SimulatedFrame& frame) {
    const std::array<double, 3> factor{1, channel.gain12_over_gain6,
                                       double{channel.gain12_over_gain6} * channel.gain6_over_gain1};
    for (int i = 0; i < n; ++i) {
      range[i] = frame.gain[i] == 0 ? 2 : frame.gain[i] - 1;
      signal[i] = (frame.adc[i] - double{channel.pedestal[range[i]]}) * factor[range[i]];
      noise[i] = channel.noise[range[i]] * factor[range[i]];
    }
  }
};

struct Fit {
  Vector amplitudes = Vector::Zero();
  double chi2 = 0;
};

std::optional<Fit> multifit(const Parameters& parameters, const Conditions& conditions, const Channel& channel,
                            const Samples& samples) {
  const auto& shape = with_id(conditions.pulse_shapes, channel.shape_id).shape;
  const auto& correlation =
      with_id(conditions.noise_correlations, channel.correlation_id).by_range[samples.range[in_time]];
  Eigen::Matrix<double, shape_length, shape_length> shape_covariance;
  const float* entry = with_id(conditions.pulse_covariances, channel.covariance_id).cov.data();
  for (int i = 0; i < shape_length; ++i) {
    for (int j = i; j < shape_length; ++j) shape_covariance(i, j) = shape_covariance(j, i) = *entry++;
  }

  Matrix pulses = Matrix::Zero();
  Matrix noise;
  const double pedestal_uncertainty = parameters.region(channel.region).pedestal_uncertainty;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      if (i - j + shape_peak >= 0) pulses(i, j) = shape[i - j + shape_peak];
      noise(i, j) =
          std::pow(samples.noise[in_time], 2) * correlation[std::abs(i - j)] + std::pow(pedestal_uncertainty, 2);
    }
  }
  std::vector<int> allowed = parameters.active_crossings();
  for (int& crossing : allowed) crossing += in_time;

  Fit fit;
  for (int pass = 0; pass < parameters.max_iterations; ++pass) {
    Matrix covariance = noise;
    for (const int p : allowed) {
      const int first = std::max(0, p - shape_peak);
      const int on_shape = first - p + shape_peak;
      covariance.bottomRightCorner(n - first, n - first) +=
          std::pow(fit.amplitudes[p], 2) * shape_covariance.block(on_shape, on_shape, n - first, n - first);
    }
    const Eigen::LLT<Matrix> factors(covariance);
    if (factors.info() != Eigen::Success) return std::nullopt;
    const Matrix design = factors.matrixL().solve(pulses);
    const Vector signal = factors.matrixL().solve(samples.signal);
    fit.amplitudes = minimise_nonnegative<Matrix, Vector>(design.transpose() * design, design.transpose() * signal,
                                                          allowed, fit.amplitudes);
    const double previous = std::exchange(fit.chi2, (design * fit.amplitudes - signal).squaredNorm());
    if (std::abs(fit.chi2 - previous) < parameters.chi2_tolerance) break;
  }
  return fit;
}

struct Measurement {
  double value;
  double error;
};

Measurement weighted_mean(const std::vector<Measurement>& measurements) {
  double weights = 0;
  double sum = 0;
  for (const auto [value, error] : measurements) {
    weights += 1 / (error * error);
    sum += value / (error * error);
  }
  return {sum / weights, 1 / std::sqrt(weights)};
}

class RatioMethod {
 public:
  RatioMethod(const RegionParameters& region, const Channel& channel, const simulation::SimulatedFrame& frame,
              const Samples& samples)
      : region_(region),
        alpha_(region.alpha),
        beta_(region.beta),
        e_(samples.noise),
        y_(samples.signal),
        v_(e_.cwiseAbs2().cwiseInverse()) {
    double pedestal = frame.gain[0] == 1 ? static_cast<double>(frame.adc[0]) : channel.pedestal[0];
    if (frame.gain[0] == 1 && frame.gain[1] == 1 && std::abs(frame.adc[1] - frame.adc[0]) < 3.0 * channel.noise[0]) {
      pedestal = (frame.adc[0] + frame.adc[1]) / 2.0;
      pedestal_samples_ = 2;
    }
    for (int i = 0; i < n; ++i) {
      if (frame.gain[i] == 1) y_[i] = frame.adc[i] - pedestal;
    }
    noise_at_peak_ = e_[std::ranges::max_element(y_) - y_.begin()];
    for (int i = 0; i + 1 < n && channel.region == 0; ++i) {
      if (frame.gain[i + 1] > frame.gain[i]) y_[i] = v_[i] = 0;
    }
  }

  /// The peak's position in samples.
  [[nodiscard]] std::optional<Measurement> time() const {
    std::vector<Measurement> candidates;
    std::vector<Measurement> from_polynomial;
    for (int i = 0; i < n; ++i) {
      for (int j = i + 1; j < n; ++j) add_pair(i, j, candidates, from_polynomial);
    }
    if (candidates.empty()) return std::nullopt;
    double least = HUGE_VAL;
    for (const Measurement& candidate : candidates) least = std::min(least, chi2(candidate.value));
    std::erase_if(candidates, [&](const Measurement& candidate) { return chi2(candidate.value) - least >= 1; });
    const Measurement model = weighted_mean(candidates);
    const double flat_chi2 = v_.dot((y_ - Vector::Constant(v_.dot(y_) / v_.sum())).cwiseAbs2()) / n;
    if (v_.dot(pulse(model.value).cwiseAbs2()) == 0 || chi2(model.value) > flat_chi2) return std::nullopt;
    if (from_polynomial.empty()) return model;
    const Measurement polynomial = weighted_mean(from_polynomial);
    const double k = std::clamp((amplitude(pulse(model.value)) / noise_at_peak_ - 5) / 5, 0.0, 1.0);
    return Measurement{std::lerp(model.value, polynomial.value, k), std::lerp(model.error, polynomial.error, k)};
  }

 private:
  void add_pair(int i, int j, std::vector<Measurement>& candidates, std::vector<Measurement>& from_polynomial) const {
    if (y_[i] <= 1 || y_[j] <= 1) return;
    const int d = j - i;
    const double ratio = y_[i] / y_[j];
    const double largest = std::exp(d / beta_) - 0.001;
    const double error = std::sqrt(ratio * ratio * (std::pow(e_[i] / y_[i], 2) + std::pow(e_[j] / y_[j], 2)) +
                                   std::pow(e_[j] * (y_[i] - y_[j]) / (y_[j] * y_[j]), 2) / pedestal_samples_ +
                                   std::pow(0.289 / y_[j], 2));
    if (error >= 1 || ratio <= 0.001 || ratio >= largest) return;

    const auto tau = [&](double r) { return i + alpha_ * beta_ - d / std::expm1((d / beta_ - std::log(r)) / alpha_); };
    const double t1 = tau(std::max(ratio - error, 0.001));
    const double t2 = tau(std::min(ratio + error, largest));
    const Measurement candidate{(t1 + t2) / 2, std::abs(t1 - t2) / 2};
    if (candidate.value > 0 && candidate.error > 0 && chi2(candidate.value) > 0) candidates.push_back(candidate);

    // The limits are floats, and 7 / 5 must count as equal to 1.4.
    const auto single = static_cast<float>(ratio);
    if (d != 1 || single < region_.ratio_limits[0] || single > region_.ratio_limits[1]) return;
    double value = 0;
    double slope = 0;
    for (int power = 0; const double coefficient : region_.time_polynomial) {
      value += coefficient * std::pow(ratio, power);
      slope += power * coefficient * std::pow(ratio, power - 1);
      ++power;
    }
    if (slope != 0) from_polynomial.push_back({i - value, error * std::abs(slope)});
  }

  [[nodiscard]] Vector pulse(double time) const {
    return Vector::NullaryExpr([&](Eigen::Index i) {
      const double x = (static_cast<double>(i) - time) / (alpha_ * beta_);
      return 1 + x > 1e-6 ? std::exp(alpha_ * (std::log1p(x) - x)) : 0.0;
    });
  }

  [[nodiscard]] double amplitude(const Vector& f) const {
    const double norm = v_.dot(f.cwiseAbs2());
    return norm > 0 ? v_.dot(y_.cwiseProduct(f)) / norm : 0;
  }

  [[nodiscard]] double chi2(double time) const {
    const Vector f = pulse(time);
    return v_.dot((y_ - amplitude(f) * f).cwiseAbs2()) / n;
  }

  const RegionParameters& region_;
  double alpha_;
  double beta_;
  Vector e_;
  Vector y_;
  Vector v_;
  int pedestal_samples_ = 1;
  double noise_at_peak_ = 0;
};

double time_bias(const Conditions& conditions, int region, double amplitude) {
  const TimeBias* below = nullptr;
  for (const TimeBias& point : conditions.time_bias) {
    if (point.region != region) continue;
    if (amplitude <= point.amplitude) {
      if (below == nullptr) return point.shift;
      return std::lerp(double{below->shift}, double{point.shift},
                       (amplitude - below->amplitude) / (point.amplitude - below->amplitude));
    }
    below = &point;
  }
  return below == nullptr ? 0 : below->shift;
}

}  // namespace

RecHit reconstruct(const Parameters& parameters, const Conditions& conditions, const Channel& channel,
                   const simulation::SimulatedFrame& frame) {
  const RegionParameters& region = parameters.region(channel.region);
  const Samples samples(channel, frame);
  const auto first_with_gain = [&](int id) { return std::ranges::find(frame.gain, id) - frame.gain.begin(); };

  const bool has_noise = samples.noise.minCoeff() > 0;

  RecHit hit;
  if (first_with_gain(0) < n) {
    hit.flags = flag::saturated;
    hit.bx_amplitude[in_time] =
        first_with_gain(0) == in_time ? parameters.saturated_amplitude : samples.signal[in_time];
  } else if (has_noise && std::ranges::count(frame.gain, 1) < n && parameters.uses_peak_sample(channel.region)) {
    hit.bx_amplitude[in_time] =
        samples.signal[in_time] / with_id(conditions.pulse_shapes, channel.shape_id).shape[shape_peak];
  } else if (const auto fit = has_noise ? multifit(parameters, conditions, channel, samples) : std::nullopt) {
    std::ranges::copy(fit->amplitudes, hit.bx_amplitude.begin());
    hit.chi2 = fit->chi2;
  } else {
    hit.flags = flag::poor_reconstruction;
  }
  hit.amplitude = hit.bx_amplitude[in_time];

  hit.time = double{channel.time_offset} + region.time_offset;
  if (hit.flags == 0 && parameters.chosen_time_method() == TimeMethod::ratio) {
    const double constant_term = parameters.constant_term(channel.region);
    if (const auto peak = RatioMethod(region, channel, frame, samples).time()) {
      hit.time += sample_spacing * (peak->value - in_time);
      hit.time_error = std::hypot(sample_spacing * peak->error, constant_term);
    }
    const double sigma = std::hypot(region.time_noise_term * channel.noise[0] / hit.amplitude, constant_term);
    const bool astray =
        hit.time < -region.out_of_time_sigmas[0] * sigma || hit.time > region.out_of_time_sigmas[1] * sigma;
    if (hit.amplitude > region.out_of_time_threshold * channel.noise[0] && astray) hit.flags = flag::out_of_time;
    hit.time += time_bias(conditions, channel.region, hit.amplitude);
  }

  const double laser = parameters.laser_correction ? std::pow(double{channel.laser_ratio}, -channel.laser_alpha) : 1.0;
  hit.energy = hit.amplitude * region.adc_to_gev * channel.intercalibration * laser;
  if (hit.flags == 0) hit.flags = flag::good;
  if (laser < region.laser_limits[0] || laser > region.laser_limits[1]) hit.flags |= flag::poor_calibration;
  if (first_with_gain(2) < n) hit.flags |= flag::gain_6;
  if (first_with_gain(3) < n) hit.flags |= flag::gain_1;
  return hit;
}

}  // namespace kreco::reference
