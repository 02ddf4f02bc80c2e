// Makes the multifit's conditions from a pedestal run and a run of pulses. docs/own_calorimeter.md has the recipe.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <Eigen/Cholesky>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/io/parts.hpp"
#include "kreco/ecal/stage/tables.hpp"
#include "kreco/simulation/ecal/pulse_template.hpp"
#include "kreco/simulation/ecal/simulation.hpp"

namespace kreco::simulation {
namespace {

// Of each kind, for a channel.
constexpr std::size_t fewest_frames = 30;
constexpr std::size_t most_frames = 1000;
/// In units of the noise.
constexpr float least_pulse_height = 15;

using Counts = std::vector<float>;

/// Calls visit(channel, range, counts) for each frame, and returns their number. The range is -1 unless all samples
/// have one gain, and none is saturated.
template <class Visit>
std::size_t visit_frames(const io::DatasetReader& input, const std::string& name, const ecal::FrontEnd& front_end,
                         const Visit& visit) {
  const int samples = front_end.samples;
  io::Schema schema{name, {{"channel", io::Type::uint32}, {"adc", io::Type::float32, samples}}};
  if (front_end.has_gains) schema.fields.push_back({"gain", io::Type::uint8, samples});
  const auto [lowest, highest] = front_end.adc_limits.value_or(std::array{-HUGE_VALF, HUGE_VALF});
  std::size_t frames = 0;
  io::for_each_part(input, schema, [&](const io::Table& table, std::size_t /*first_row*/) {
    const auto channels = table.column<std::uint32_t>("channel");
    const auto adc = table.column<float>("adc");
    const std::vector<std::uint8_t> ones(front_end.has_gains ? 0 : adc.size(), 1);
    const std::span<const std::uint8_t> gain =
        front_end.has_gains ? table.column<std::uint8_t>("gain") : std::span(ones);
    for (std::size_t row = 0; row < table.rows(); ++row, ++frames) {
      const auto counts = adc.subspan(row * samples, samples);
      const auto ids = gain.subspan(row * samples, samples);
      const auto refuse = [&](const char* column, int i, const std::string& complaint) {
        throw RowError(input.location(name), frames, fmt::format("{}_{}", column, i), complaint);
      };
      bool is_plain = true;
      for (int i = 0; i < samples; ++i) {
        if (!std::isfinite(counts[i])) refuse("adc", i, to_text(counts[i]) + " is not finite");
        if (ids[i] > ecal::largest_gain_id) refuse("gain", i, std::to_string(ids[i]) + " is above 3");
        is_plain = is_plain && ids[i] == ids[0] && counts[i] > lowest && counts[i] < highest;
      }
      visit(channels[row], is_plain ? ids[0] - 1 : -1, counts);
    }
  });
  return frames;
}

/// Drops the frames that caught a stray pulse.
void keep_quiet_frames(std::vector<Counts>& frames) {
  std::vector<float> values(frames.size());
  std::ranges::transform(frames, values.begin(), [](const Counts& frame) { return frame[0]; });
  std::ranges::sort(values);
  const auto reach = [level = values[values.size() / 2]](const Counts& frame) {
    const auto [low, high] = std::ranges::minmax(frame);
    return std::max(level - low, high - level);
  };
  std::ranges::transform(frames, values.begin(), reach);
  std::ranges::sort(values);
  const float limit = 3.5f * values[values.size() * 3 / 4];
  if (limit > 0) std::erase_if(frames, [&](const Counts& frame) { return reach(frame) > limit; });
}

/// The errors of an estimate can leave some pattern of samples with no noise at all, which a fit would trust blindly.
Counts definite_correlation(Eigen::VectorXd correlation) {
  constexpr double least_eigenvalue = 0.01;
  const Eigen::Index size = correlation.size();
  const auto entry = [&](Eigen::Index i, Eigen::Index j) {
    return correlation[std::abs(i - j)] - (i == j ? least_eigenvalue : 0.0);
  };
  while (Eigen::MatrixXd(Eigen::MatrixXd::NullaryExpr(size, size, entry)).llt().info() != Eigen::Success) {
    correlation.tail(size - 1) *= 0.99;
  }
  return {correlation.begin(), correlation.end()};
}

/// What a channel's frames have shown so far.
struct ChannelRun {
  ecal::Channel constants{.masked = 1};
  ecal::NoiseCorrelation correlation;
  std::array<std::vector<Counts>, ecal::range_count> pedestal_frames;
  std::vector<IsolatedPulse> pulses;

  /// Returns the frames that it used.
  std::size_t measure_noise(int range, int samples) {
    std::vector<Counts> frames = std::move(pedestal_frames[range]);
    correlation.by_range[range].assign(samples, 0.0f);
    if (frames.size() < fewest_frames) return 0;
    keep_quiet_frames(frames);
    const auto count = static_cast<double>(frames.size());
    double pedestal = 0;
    for (const Counts& frame : frames) pedestal += std::accumulate(frame.begin(), frame.end(), 0.0);
    pedestal /= count * samples;
    Eigen::VectorXd covariance = Eigen::VectorXd::Zero(samples);
    for (const Counts& frame : frames) {
      for (int i = 0; i < samples; ++i) {
        for (int j = 0; j <= i; ++j) covariance[i - j] += (frame[i] - pedestal) * (frame[j] - pedestal);
      }
    }
    for (int distance = 0; distance < samples; ++distance) covariance[distance] /= count * (samples - distance);
    if (covariance[0] == 0) return 0;
    constants.pedestal[range] = static_cast<float>(pedestal);
    constants.noise[range] = static_cast<float>(std::sqrt(covariance[0]));
    correlation.by_range[range] = definite_correlation(covariance / covariance[0]);
    return frames.size();
  }

  void offer_pulse(std::span<const float> counts, int polarity) {
    if (constants.masked != 0 || pulses.size() == most_frames) return;
    IsolatedPulse pulse{Counts(counts.size()), constants.noise[0]};
    std::ranges::transform(counts, pulse.signal.begin(),
                           [&](float count) { return static_cast<float>(polarity) * (count - constants.pedestal[0]); });
    const auto top = std::ranges::max_element(pulse.signal);
    // The undershoot of a pulse of the other polarity is none.
    const bool stands_out = *top > least_pulse_height * pulse.noise && 2 * *top > -std::ranges::min(pulse.signal);
    if (stands_out && top != pulse.signal.begin() && top + 1 != pulse.signal.end()) pulses.push_back(std::move(pulse));
  }

  /// Frames that share the greatest height have met a limit of the converter that the user has not given. Returns
  /// whether that is beyond chance: more samples lie at that height than just below it.
  bool drop_clipped_pulses() {
    const auto height_of = [](const IsolatedPulse& pulse) { return std::ranges::max(pulse.signal); };
    if (pulses.empty()) return false;
    const float greatest = height_of(*std::ranges::max_element(pulses, {}, height_of));
    std::ptrdiff_t samples = 0;
    std::ptrdiff_t near = 0;
    for (const IsolatedPulse& pulse : pulses) {
      samples += std::ranges::count(pulse.signal, greatest);
      near += std::ranges::count_if(pulse.signal, [&](float signal) { return signal > greatest - 4 * pulse.noise; });
    }
    if (samples > 1) std::erase_if(pulses, [&](const IsolatedPulse& pulse) { return height_of(pulse) == greatest; });
    return samples > 3 && 2 * samples > near;
  }
};

class PulseDeriver {
 public:
  PulseDeriver(const io::DatasetReader& input, const ecal::Parameters& parameters)
      : input_(input), parameters_(parameters), front_end_(parameters.front_end) {}

  Derived derive(const io::DatasetReader& given) {
    if (io::has_optional_table(given, "channels")) read_calibration(given);
    const std::string pedestals = measure_pedestals();
    const std::string pulses = measure_shapes();
    check_peaks();
    for (auto& [number, channel] : channels_) {
      channel.constants.channel = number;
      channel.constants.correlation_id = channel.correlation.id = std::ssize(conditions_.channels);
      if (channel.constants.noise[0] == 0 && !masked_.contains(number)) name(without_noise_, number);
      conditions_.channels.push_back(channel.constants);
      conditions_.noise_correlations.push_back(channel.correlation);
    }
    warn(without_noise_, "masked, for too few frames in pedestal_digis or no noise in them");
    warn(without_shape_, "given the shape of all channels together, for too few pulses of their own");
    warn(clipped_,
         "clipped at one height, and such pulses will be fitted too low unless ecal.adc_limits has that limit");
    warn(without_lower_gains_,
         "unable to fit a frame that switches gain, for too few frames of gain id 2 or 3 in pedestal_digis");
    ecal::check(conditions_, parameters_);
    return {fmt::format("the conditions of {} channels from {} pedestal frames and {} frames of pulses",
                        channels_.size(), pedestals, pulses),
            ecal::conditions_tables(conditions_, front_end_),
            {},
            warnings_};
  }

 private:
  static void name(std::vector<std::string>& names, std::uint32_t number) {
    names.push_back(fmt::format("channel {}", number));
  }

  void warn(const std::vector<std::string>& names, const char* complaint) {
    constexpr std::size_t most_named = 20;
    if (names.empty()) return;
    warnings_.push_back(fmt::format("{} of {} channels are {}: {}{}", names.size(), channels_.size(), complaint,
                                    fmt::join(std::span(names).first(std::min(names.size(), most_named)), ", "),
                                    names.size() > most_named ? " and more" : ""));
  }

  void read_calibration(const io::DatasetReader& given) {
    const std::vector<ecal::Channel> rows = ecal::read_calibration(given);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::uint32_t number = rows[row].channel;
      if (channels_.contains(number)) {
        throw RowError(given.location("channels"), row, "channel", std::to_string(number) + " is repeated");
      }
      channels_[number].constants = rows[row];
      channels_[number].constants.masked = 1;
      if (rows[row].masked != 0) masked_.insert(number);
    }
    try {
      ecal::check({rows, {{.shape = {0, 0, 1}}}, {}, {}, {}, false, false}, parameters_);
    } catch (const RowError& error) {
      throw error.in(given.location("channels"));
    }
  }

  std::string measure_pedestals() {
    const std::size_t frames =
        visit_frames(input_, "pedestal_digis", front_end_, [&](std::uint32_t number, int range, auto counts) {
          auto& by_range = channels_[number].pedestal_frames;
          if (range >= 0 && by_range[range].size() < most_frames)
            by_range[range].emplace_back(counts.begin(), counts.end());
        });
    std::size_t used = 0;
    for (auto& [number, channel] : channels_) {
      if (masked_.contains(number)) continue;
      for (int range = 0; range < ecal::range_count; ++range) used += channel.measure_noise(range, front_end_.samples);
      const auto& noise = channel.constants.noise;
      channel.constants.masked = noise[0] > 0 ? 0 : 1;
      if (front_end_.has_gains && noise[0] > 0 && noise[1] * noise[2] == 0) name(without_lower_gains_, number);
    }
    if (used == 0) {
      throw InputError(fmt::format("{}: no channel has {} frames with noise in them", input_.location("pedestal_digis"),
                                   fewest_frames));
    }
    return fmt::format("{} of {}", used, frames);
  }

  std::string measure_shapes() {
    const std::size_t frames =
        visit_frames(input_, "digis", front_end_, [&](std::uint32_t number, int range, auto counts) {
          ChannelRun& channel = channels_[number];
          if (range == 0) channel.offer_pulse(counts, front_end_.polarity);
        });
    std::vector<ChannelRun*> lacking;
    for (auto& [number, channel] : channels_) {
      if (channel.drop_clipped_pulses()) name(clipped_, number);
      if (channel.constants.masked != 0 || add_shape(channel.pulses, {&channel})) continue;
      lacking.push_back(&channel);
      name(without_shape_, number);
    }
    const std::size_t used = peaks_.size();
    if (!lacking.empty() && !add_shape(pooled_pulses(), lacking)) {
      throw InputError(fmt::format(
          "{}: all channels together have fewer than {} like pulses of {} times the noise that peak inside the frame. "
          "Is ecal.polarity, {}, right?",
          input_.location("digis"), fewest_frames, least_pulse_height, front_end_.polarity));
    }
    return fmt::format("{} of {}", used > 0 ? used : peaks_.size(), frames);
  }

  /// From each channel in turn.
  [[nodiscard]] std::vector<IsolatedPulse> pooled_pulses() const {
    std::vector<IsolatedPulse> pool;
    for (std::size_t turn = 0; turn < most_frames && pool.size() < most_frames; ++turn) {
      for (const auto& [number, channel] : channels_) {
        if (turn < channel.pulses.size()) pool.push_back(channel.pulses[turn]);
      }
    }
    return pool;
  }

  bool add_shape(const std::vector<IsolatedPulse>& pulses, const std::vector<ChannelRun*>& users) {
    if (pulses.size() < fewest_frames) return false;
    PulseTemplate fitted = fit_template(pulses);
    if (fitted.peaks.empty()) return false;
    if (fitted.shape.shape[0] > 1.0f / 3) {
      throw InputError(fmt::format("{}: the frames begin at {:.2f} of the peak, and must show the pulse's rising edge",
                                   input_.location("digis"), fitted.shape.shape[0]));
    }
    fitted.shape.id = std::ssize(conditions_.pulse_shapes);
    for (ChannelRun* const channel : users) channel->constants.shape_id = fitted.shape.id;
    conditions_.pulse_shapes.push_back(std::move(fitted.shape));
    peaks_.insert(peaks_.end(), fitted.peaks.begin(), fitted.peaks.end());
    return true;
  }

  /// Whether the keys put the triggered crossing where the pulses are.
  void check_peaks() {
    if (peaks_.empty())
      throw InputError(input_.location("pedestal_digis") + ": no channel has enough frames of gain id 1");
    std::ranges::sort(peaks_);
    const double typical = peaks_[peaks_.size() / 2];
    if (std::abs(typical - front_end_.peak_sample) > 0.75) {
      warnings_.push_back(fmt::format("the pulses peak around sample {:.1f}, but ecal.peak_sample is {}. Set it to {}",
                                      typical, front_end_.peak_sample, std::lround(typical)));
    }
    const double spread = peaks_[peaks_.size() * 9 / 10] - peaks_[peaks_.size() / 10];
    if (front_end_.bunch_samples > 0 && spread > 0.5 * front_end_.bunch_samples) {
      warnings_.push_back(
          fmt::format("the pulses' times spread over {:.1f} samples, but ecal.bunch_samples is {}. For a "
                      "beam that is not locked to the clock, set it to 0",
                      spread, front_end_.bunch_samples));
    }
  }

  const io::DatasetReader& input_;
  const ecal::Parameters& parameters_;
  const ecal::FrontEnd& front_end_;
  std::map<std::uint32_t, ChannelRun> channels_;
  std::set<std::uint32_t> masked_;  ///< by the user
  ecal::Conditions conditions_{{}, {}, {}, {}, {}, false};
  std::vector<double> peaks_;
  std::vector<std::string> without_noise_;
  std::vector<std::string> without_shape_;
  std::vector<std::string> without_lower_gains_;
  std::vector<std::string> clipped_;
  std::vector<std::string> warnings_;
};

}  // namespace

Deriver make_pulse_deriver(io::Config& config) {
  return [keys = ecal::read_parameters(config)](const io::DatasetReader& input, const io::DatasetReader& conditions) {
    if (!io::has_optional_table(input, "pedestal_digis")) {
      throw InputError(input.location("pedestal_digis") + ": no such table. It is like digis, with no signal");
    }
    ecal::Parameters parameters = keys;
    parameters.front_end = ecal::front_end_of(input, "digis", keys.front_end);
    ecal::check(parameters);
    return PulseDeriver(input, parameters).derive(conditions);
  };
}

}  // namespace kreco::simulation
