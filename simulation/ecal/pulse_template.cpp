// Alternates between two linear fits: a spline through all frames, and each frame's amplitude and time.
//
// The frames alone leave the shape open. A ripple with the period of the sampling, in its height or in its time axis,
// fits them equally well, because each frame's amplitude and time can follow it. Only smoothness rules that out. So
// the spline is stiff from just before the peak, where pulses are smooth, and supple on the rising edge.

#include "kreco/simulation/ecal/pulse_template.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "kreco/simulation/quantiles.hpp"

namespace kreco::simulation {
namespace {

/// A cubic B-spline in the samples since the peak.
class PulseSpline {
 public:
  static constexpr int knots_per_sample = 4;

  /// The four coefficients from `first` that count at one place.
  struct Weights {
    int first;
    Eigen::Vector4d height;
    Eigen::Vector4d slope;
  };

  Eigen::VectorXd coefficients;

  PulseSpline(double from, double to)
      : coefficients(Eigen::VectorXd::Zero(std::lround((to - from) * knots_per_sample) + 5)), from_(from) {}

  [[nodiscard]] double place_of(int coefficient) const { return from_ + (coefficient - 1.0) / knots_per_sample; }

  [[nodiscard]] Weights weights(double place) const {
    const double knot = (place - from_) * knots_per_sample;
    const int first = std::clamp(static_cast<int>(knot), 0, static_cast<int>(coefficients.size()) - 4);
    const double f = knot - first;
    const double g = 1 - f;
    return {first, Eigen::Vector4d(g * g * g, 4 - 3 * f * f * (1 + g), 4 - 3 * g * g * (1 + f), f * f * f) / 6,
            Eigen::Vector4d(-g * g, f * (3 * f - 4), g * (4 - 3 * g), f * f) * (knots_per_sample / 2.0)};
  }

  /// The height and the slope.
  [[nodiscard]] Eigen::Vector2d at(double place) const {
    const Weights own = weights(place);
    const auto near = coefficients.segment<4>(own.first);
    return {own.height.dot(near), own.slope.dot(near)};
  }
  [[nodiscard]] double height(double place) const { return at(place)[0]; }

 private:
  double from_;
};

struct PulseEstimate {
  const IsolatedPulse* pulse;
  double amplitude;
  double peak;  ///< its place in the frame
  double misfit = 0;
  bool is_kept = true;

  /// From a parabola through the highest sample.
  explicit PulseEstimate(const IsolatedPulse& given) : pulse(&given) {
    const auto top = std::ranges::max_element(given.signal);
    amplitude = *top;
    peak = static_cast<double>(top - given.signal.begin()) + 0.5 * (top[-1] - top[1]) / (top[-1] - 2.0 * *top + top[1]);
  }

  [[nodiscard]] int samples() const { return static_cast<int>(pulse->signal.size()); }
  /// Of a sample. The floor keeps a few huge pulses from deciding all.
  [[nodiscard]] double variance() const { return std::pow(pulse->noise, 2) + std::pow(0.002 * amplitude, 2); }

  /// One Gauss-Newton step.
  void refit(const PulseSpline& spline) {
    Eigen::Matrix2d normal = Eigen::Matrix2d::Zero();
    Eigen::Vector2d projection = Eigen::Vector2d::Zero();
    double squares = 0;
    for (int i = 0; i < samples(); ++i) {
      const Eigen::Vector2d model = spline.at(i - peak);
      normal += model * model.transpose();
      projection += model * pulse->signal[i];
      squares += std::pow(pulse->signal[i], 2);
    }
    const Eigen::Vector2d solution = normal.inverse() * projection;
    misfit = HUGE_VAL;
    if (!solution.allFinite() || solution[0] <= 0) return;
    amplitude = solution[0];
    peak = std::clamp(peak - std::clamp(solution[1] / amplitude, -0.5, 0.5), 0.0, samples() - 1.0);
    misfit = std::sqrt(std::max(squares - solution.dot(projection), 0.0) / (samples() * variance()));
  }
};

/// The samples above half the height of a typical pulse.
double typical_width(const std::vector<PulseEstimate>& estimates) {
  std::vector<double> widths;
  for (const PulseEstimate& estimate : estimates) {
    const auto is_high = [&](float signal) { return signal > estimate.amplitude / 2; };
    widths.push_back(static_cast<double>(std::ranges::count_if(estimate.pulse->signal, is_high)));
  }
  return quantile(widths, 0.5);
}

/// The spline follows the frames up to an angular frequency, in radians a sample. The sampling's own is 2 pi.
struct Suppleness {
  double of_edge;
  double of_tail;
  double tail_from;
};

PulseSpline fit_spline(const std::vector<PulseEstimate>& estimates, const Suppleness& suppleness) {
  const auto [earliest, latest] = std::ranges::minmax(estimates, {}, &PulseEstimate::peak);
  PulseSpline spline(std::floor(-latest.peak), std::ceil(earliest.samples() - 1 - earliest.peak));
  const auto size = static_cast<int>(spline.coefficients.size());
  Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(size, size);
  Eigen::VectorXd projection = Eigen::VectorXd::Zero(size);
  double weight_per_knot = 0;
  for (const PulseEstimate& estimate : estimates) {
    if (!estimate.is_kept) continue;
    const double weight = estimate.amplitude / estimate.variance();
    weight_per_knot += weight * estimate.amplitude / PulseSpline::knots_per_sample;
    for (int i = 0; i < estimate.samples(); ++i) {
      const auto [first, height, slope] = spline.weights(i - estimate.peak);
      normal.block<4, 4>(first, first) += (weight * estimate.amplitude * height) * height.transpose();
      projection.segment<4>(first) += weight * estimate.pulse->signal[i] * height;
    }
  }
  const Eigen::Vector<double, 5> fourth_difference(1, -4, 6, -4, 1);
  for (int first = 0; first + 5 <= size; ++first) {
    const double frequency =
        spline.place_of(first + 2) > suppleness.tail_from ? suppleness.of_tail : suppleness.of_edge;
    const double stiffness = weight_per_knot * std::pow(PulseSpline::knots_per_sample / frequency, 8);
    normal.block<5, 5>(first, first) += (stiffness * fourth_difference) * fourth_difference.transpose();
  }
  // Three samples of a beam that is locked to the clock leave a cubic open.
  normal.diagonal().array() += 1e-9 * weight_per_knot;
  spline.coefficients = normal.llt().solve(projection);
  return spline;
}

/// Sets aside the frames with a second pulse, or of another shape.
void keep_those_that_fit(std::vector<PulseEstimate>& estimates) {
  std::vector<double> misfits(estimates.size());
  std::ranges::transform(estimates, misfits.begin(), &PulseEstimate::misfit);
  const double limit = 3 * std::max(quantile(misfits, 0.5), 0.5);
  for (PulseEstimate& estimate : estimates)
    estimate.is_kept = std::isfinite(estimate.misfit) && estimate.misfit <= limit;
}

/// Whether the pulses' times differ by more than their errors, so that the frames show the slope at each sample.
bool shows_jitter(const std::vector<PulseEstimate>& estimates, const PulseSpline& spline, double typical_phase) {
  std::vector<double> pulls;
  for (const PulseEstimate& estimate : estimates) {
    if (!estimate.is_kept) continue;
    double slopes = 0;
    for (int i = 0; i < estimate.samples(); ++i) slopes += std::pow(spline.at(i - estimate.peak)[1], 2);
    const double delay = std::remainder(estimate.peak - typical_phase, 1.0);
    pulls.push_back(std::abs(delay) * estimate.amplitude * std::sqrt(slopes / estimate.variance()));
  }
  return quantile(pulls, 0.5) > 1.5;
}

/// The spline over the stretch that most frames show, and after it an exponential as steep as its end.
class MeasuredShape {
 public:
  MeasuredShape(const PulseSpline& spline, const std::vector<double>& peaks, int samples)
      : spline_(spline),
        first_(-peaks[peaks.size() * 9 / 10]),
        last_(samples - 1 - peaks[peaks.size() / 10]),
        samples_(samples) {
    const double ratio = spline.height(last_) / spline.height(last_ - 1);
    const bool is_above_noise = std::abs(spline.height(last_)) > 0.002;
    decay_ = ratio > 0 && is_above_noise ? std::min(ratio, 1.0) : 0.0;
  }

  /// The highest of the places `step` apart that include `anchor`.
  [[nodiscard]] double top(double anchor, double step) const {
    const double start = anchor + step * std::ceil((first_ - anchor) / step);
    double best = start;
    for (int count = 1; start + count * step <= last_; ++count) {
      if (spline_.height(start + count * step) > spline_.height(best)) best = start + count * step;
    }
    return best;
  }

  /// As far as a frame can see, which for an earlier crossing is the frame's whole length. It begins `margin` entries
  /// before the frames do.
  [[nodiscard]] ecal::PulseShape tabulate(double top, int steps, int margin) const {
    ecal::PulseShape table{
        .shape = {}, .peak = static_cast<int>((top - first_) * steps + 0.25) + margin, .steps = steps};
    for (int entry = -table.peak; entry <= (samples_ - 1) * steps; ++entry) {
      const double place = top + static_cast<double>(entry) / steps;
      // The last sample of a locked beam may lie just beyond the end.
      const double end = last_ + 0.25;
      const double height = spline_.height(std::min(place, end)) * std::pow(decay_, std::max(place - end, 0.0));
      table.shape.push_back(static_cast<float>(height / spline_.height(top)));
    }
    return table;
  }

 private:
  const PulseSpline& spline_;
  double first_;
  double last_;
  int samples_;
  double decay_;  ///< in a sample
};

}  // namespace

PulseTemplate fit_template(const std::vector<IsolatedPulse>& pulses) {
  constexpr int rounds = 20;
  constexpr int stiff_rounds = 2;
  constexpr int fine_steps = 8;
  constexpr double full_turn = 2 * std::numbers::pi;
  std::vector<PulseEstimate> estimates(pulses.begin(), pulses.end());
  const double slowness = std::max(typical_width(estimates) / 6, 1.0);
  const Suppleness supple{15 / slowness, 4 / slowness, -0.5 * slowness};
  const Suppleness stiff{supple.of_tail, supple.of_tail, 0};
  for (int round = 0; round < rounds; ++round) {
    const PulseSpline spline = fit_spline(estimates, round < stiff_rounds ? stiff : supple);
    for (PulseEstimate& estimate : estimates) estimate.refit(spline);
    keep_those_that_fit(estimates);
    if (std::ranges::none_of(estimates, &PulseEstimate::is_kept)) return {};
  }

  PulseTemplate result;
  std::complex<double> phase;
  for (const PulseEstimate& estimate : estimates) {
    if (!estimate.is_kept) continue;
    result.peaks.push_back(estimate.peak);
    phase += std::polar(1.0, full_turn * estimate.peak);
  }
  std::ranges::sort(result.peaks);
  const PulseSpline spline = fit_spline(estimates, supple);
  const MeasuredShape measured(spline, result.peaks, estimates[0].samples());
  // Phases that spread by less than an eighth of a sample show the pulse only near whole samples.
  const bool is_locked = std::abs(phase) > 0.75 * static_cast<double>(result.peaks.size());
  const double typical_phase = std::arg(phase) / full_turn;
  const double top = is_locked ? measured.top(-typical_phase, 1) : measured.top(0, 1.0 / 256);
  const int steps = !is_locked || shows_jitter(estimates, spline, typical_phase) ? fine_steps : 1;
  // The first sample of a locked beam would sit on the shape's first entry, where the slope is lost.
  result.shape = measured.tabulate(top, steps, is_locked ? steps * 3 / 8 : 0);
  for (double& peak : result.peaks) peak += top;
  return result;
}

}  // namespace kreco::simulation
