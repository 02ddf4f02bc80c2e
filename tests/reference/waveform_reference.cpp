#include "kreco/tests/reference/waveform_reference.hpp"

#include <utility>

#include "kreco/simulation/random.hpp"
#include "kreco/tests/reference/multifit_tools.hpp"

namespace kreco::reference {
namespace {

constexpr int waveform_channels = 6;

double shaped_pulse(double since_peak, double rise) {
  const double x = std::max(1 + since_peak / rise, 0.0);
  return std::pow(x * std::exp(1 - x), 3);
}

double rise_of(const WaveformModel& model, std::uint32_t channel) { return model.rise * (1 + 0.03 * channel); }
double neighbour_correlation(std::uint32_t channel) { return 0.1 * channel; }

void add_waveform_channel(const WaveformModel& model, std::uint32_t number, ecal::Conditions& conditions) {
  const std::int64_t id = 50 - number;
  const auto spread = static_cast<float>(number);
  conditions.channels.push_back({.channel = number,
                                 .pedestal = {8000 + spread, 8100, 8200},
                                 .noise = {2 + 0.2f * spread, 1.5f, 1},
                                 .shape_id = id,
                                 .covariance_id = id,
                                 .correlation_id = id,
                                 .time_offset = spread});
  const int steps = number % 2 == 0 ? 8 : 5;
  const double rise = rise_of(model, number);
  ecal::PulseShape shape{id, {}, static_cast<int>(rise * steps) + 1, steps};
  for (int entry = -shape.peak; entry < 5 * rise * steps; ++entry) {
    shape.shape.push_back(static_cast<float>(shaped_pulse(static_cast<double>(entry) / steps, rise)));
  }
  ecal::PulseCovariance covariance{id, {}};
  for (int i = -shape.lead(); i < shape.length() - shape.lead(); ++i) {
    for (int j = i; j < shape.length() - shape.lead(); ++j) {
      covariance.cov.push_back(1e-4f * shape.at(i) * shape.at(j) * std::pow(0.5f, static_cast<float>(j - i)));
    }
  }
  ecal::NoiseCorrelation correlation{id, {}};
  for (int distance = 0; distance < 14; ++distance) {
    const auto value = static_cast<float>(std::pow(neighbour_correlation(number), distance));
    for (auto& row : correlation.by_range) row.push_back(value);
  }
  correlation.by_range[1].resize(1);
  conditions.pulse_shapes.push_back(shape);
  conditions.pulse_covariances.push_back(covariance);
  conditions.noise_correlations.push_back(correlation);
}

Waveform draw_waveform(simulation::Random& random, const WaveformModel& model, const ecal::Channel& channel) {
  const ecal::FrontEnd& front_end = model.front_end;
  Waveform frame{{}, {}, channel.channel, std::exp(random.uniform(0, 8)), random.uniform(-1, 1) * model.jitter};
  std::vector<double> signal(front_end.samples);
  for (int crossing = front_end.first_crossing(); crossing <= front_end.last_crossing(); ++crossing) {
    const double pile_up = random.chance(model.occupancy) ? random.exponential(100) : 0.0;
    const double peak = front_end.peak_sample + (crossing == 0 ? frame.time : crossing * front_end.bunch_samples);
    for (int i = 0; i < front_end.samples; ++i) {
      signal[i] +=
          (crossing == 0 ? frame.amplitude : pile_up) * shaped_pulse(i - peak, rise_of(model, channel.channel));
    }
  }
  frame.time *= front_end.sample_period;
  const double correlation = neighbour_correlation(channel.channel);
  double noise = random.normal(0, 1);
  for (const double height : signal) {
    const int range = front_end.has_gains && height > 1000 ? 1 : 0;
    const double counts = height / (range == 1 ? channel.gain12_over_gain6 : 1) + noise * channel.noise[range];
    frame.adc.push_back(static_cast<float>(channel.pedestal[range] + front_end.polarity * counts));
    if (front_end.has_gains) frame.gain.push_back(range + 1);
    noise = random.normal(correlation * noise, std::sqrt(1 - correlation * correlation));
  }
  return frame;
}

/// Catmull and Rom's cubic, in Hermite's form.
double interpolate_shape(const ecal::PulseShape& shape, double since_peak) {
  const double place = shape.peak + shape.steps * since_peak;
  const auto below = static_cast<int>(std::floor(place));
  const double f = place - below;
  const auto h = [&](int step) {
    return below + step >= 0 && below + step < std::ssize(shape.shape) ? shape.shape[below + step] : 0.0;
  };
  return (1 - f) * (1 - f) * ((1 + 2 * f) * h(0) + f * (h(1) - h(-1)) / 2) +
         f * f * ((3 - 2 * f) * h(1) - (1 - f) * (h(2) - h(0)) / 2);
}

class WaveformProblem {
 public:
  Eigen::VectorXd amplitudes;

  WaveformProblem(const WaveformSample& sample, const Waveform& frame)
      : sample_(sample),
        front_end_(sample.parameters.front_end),
        channel_(sample.conditions.channels[frame.channel]),
        shape_(with_id(sample.conditions.pulse_shapes, channel_.shape_id)),
        signal_(front_end_.samples),
        allowed_(sample.parameters.active_crossings()) {
    amplitudes = Eigen::VectorXd::Zero(front_end_.crossings());
    for (int& crossing : allowed_) crossing -= front_end_.first_crossing();
    const std::array<double, 3> factor{1, channel_.gain12_over_gain6,
                                       channel_.gain12_over_gain6 * channel_.gain6_over_gain1};
    const auto range = [&](int i) { return frame.gain.empty() ? 0 : frame.gain[i] - 1; };
    for (int i = 0; i < front_end_.samples; ++i) {
      signal_[i] = front_end_.polarity * (double{frame.adc[i]} - channel_.pedestal[range(i)]) * factor[range(i)];
    }
    const int at_peak = range(front_end_.peak_sample);
    std::vector<float> correlation{1};
    if (sample.conditions.has_correlations) {
      correlation = with_id(sample.conditions.noise_correlations, channel_.correlation_id).by_range[at_peak];
    }
    correlation.resize(front_end_.samples);
    noise_ = Eigen::MatrixXd::NullaryExpr(front_end_.samples, front_end_.samples, [&](Eigen::Index i, Eigen::Index j) {
      return std::pow(channel_.noise[at_peak] * factor[at_peak], 2) * correlation[std::abs(i - j)] +
             std::pow(sample.parameters.region(channel_.region).pedestal_uncertainty, 2);
    });
  }

  /// Begins a pass.
  void update_covariance() {
    Eigen::MatrixXd covariance = noise_;
    for (int p = 0; p < amplitudes.size() && sample_.conditions.has_covariances; ++p) {
      const float* entry = with_id(sample_.conditions.pulse_covariances, channel_.covariance_id).cov.data();
      const int start = peak_of(p) - shape_.lead();
      for (int j = start; j < start + shape_.length(); ++j) {
        for (int i = j; i < start + shape_.length(); ++i, ++entry) {
          if (j >= 0 && i < front_end_.samples) covariance(i, j) += std::pow(amplitudes[p], 2) * *entry;
        }
      }
    }
    whitening_ = covariance.llt().matrixL().solve(Eigen::MatrixXd::Identity(noise_.rows(), noise_.cols()));
  }

  /// Fits the amplitudes with the triggered pulse this many samples late.
  double chi2(double shift) {
    const Eigen::MatrixXd pulses =
        Eigen::MatrixXd::NullaryExpr(signal_.size(), amplitudes.size(), [&](Eigen::Index i, Eigen::Index p) {
          const int peak = peak_of(static_cast<int>(p));
          return interpolate_shape(shape_,
                                   static_cast<double>(i - peak) - (peak == front_end_.peak_sample ? shift : 0));
        });
    const Eigen::MatrixXd design = whitening_.lazyProduct(pulses);
    const Eigen::VectorXd signal = whitening_.lazyProduct(signal_);
    amplitudes = minimise_nonnegative<Eigen::MatrixXd, Eigen::VectorXd>(
        design.transpose().lazyProduct(design), design.transpose().lazyProduct(signal), allowed_, amplitudes);
    return (design.lazyProduct(amplitudes) - signal).squaredNorm();
  }

  /// By grids that grow finer around their best point.
  double best_shift() {
    const double half_spacing = front_end_.bunch_samples > 0 ? front_end_.bunch_samples / 2.0 : HUGE_VAL;
    double low = std::max(-half_spacing, -0.5 - front_end_.peak_sample);
    double high = std::min(half_spacing, front_end_.samples - 0.5 - front_end_.peak_sample);
    for (int points = 4 + 2 * static_cast<int>(high - low); high - low > 2e-5; points = 5) {
      const double step = (high - low) / points;
      std::pair best(HUGE_VAL, 0.0);
      for (int point = 0; point <= points; ++point)
        best = std::min(best, {chi2(low + point * step), low + point * step});
      low = std::max(low, best.second - step);
      high = std::min(high, best.second + step);
    }
    return (low + high) / 2;
  }

 private:
  [[nodiscard]] int peak_of(int p) const {
    return front_end_.peak_sample + front_end_.bunch_samples * (p + front_end_.first_crossing());
  }

  const WaveformSample& sample_;
  const ecal::FrontEnd& front_end_;
  const ecal::Channel& channel_;
  const ecal::PulseShape& shape_;
  Eigen::VectorXd signal_;
  std::vector<int> allowed_;
  Eigen::MatrixXd noise_;
  Eigen::MatrixXd whitening_;
};

}  // namespace

WaveformSample::WaveformSample(const WaveformModel& model, int count, std::uint64_t seed) {
  parameters.front_end = model.front_end;
  conditions.has_covariances = model.has_covariances;
  for (int number = 0; number < waveform_channels; ++number) add_waveform_channel(model, number, conditions);
  simulation::Random random(seed, 0);
  for (int row = 0; row < count; ++row) {
    frames.push_back(draw_waveform(random, model, conditions.channels[row % waveform_channels]));
  }
}

WaveformFit fit_waveform(const WaveformSample& sample, const Waveform& frame, bool frees_time) {
  const ecal::Parameters& parameters = sample.parameters;
  WaveformProblem problem(sample, frame);
  WaveformFit fit;
  double shift = 0;
  for (int pass = 0; pass < (sample.conditions.has_covariances ? parameters.max_iterations : 1); ++pass) {
    problem.update_covariance();
    if (frees_time) shift = problem.best_shift();
    const double previous = std::exchange(fit.chi2, problem.chi2(shift));
    if (std::abs(fit.chi2 - previous) < parameters.chi2_tolerance) break;
  }
  fit.bx_amplitude.assign(problem.amplitudes.begin(), problem.amplitudes.end());
  if (!frees_time) return fit;
  constexpr double step = 1e-4;
  const double rise = (problem.chi2(shift - step) + problem.chi2(shift + step)) / 2 - fit.chi2;
  fit.time = shift * parameters.front_end.sample_period;
  fit.time_error = step / std::sqrt(rise) * parameters.front_end.sample_period;
  return fit;
}

}  // namespace kreco::reference
