#include "kreco/ecal/kernels/detector.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <vector>

#include "kreco/core/errors.hpp"

namespace kreco::ecal {
namespace {

template <class Entry>
std::unordered_map<std::int64_t, int> rows_by_id(const std::vector<Entry>& entries) {
  std::unordered_map<std::int64_t, int> rows;
  for (const Entry& entry : entries) rows.emplace(entry.id, static_cast<int>(rows.size()));
  return rows;
}

/// Only these have been checked.
std::vector<bool> used_shapes(const Conditions& conditions) {
  const auto rows = rows_by_id(conditions.pulse_shapes);
  std::vector<bool> is_used(rows.size());
  for (const Channel& channel : conditions.channels) {
    if (channel.masked == 0) is_used[rows.at(channel.shape_id)] = true;
  }
  return is_used;
}

/// The widest that a frame can see of any shape.
Window widest_window(const Conditions& conditions, const std::vector<bool>& is_used, int samples) {
  int before = 0;
  int after = 0;
  for (std::size_t row = 0; row < is_used.size(); ++row) {
    if (!is_used[row]) continue;
    const PulseShape& shape = conditions.pulse_shapes[row];
    before = std::max(before, std::min(shape.lead(), samples - 1));
    after = std::max(after, std::min(shape.length() - shape.lead(), samples) - 1);
  }
  return {before, before + 1 + after};
}

std::vector<float> shape_table(const Conditions& conditions, const std::vector<bool>& is_used, Window window) {
  const std::size_t stride = padded(window.length);
  std::vector<float> table(is_used.size() * stride);
  for (std::size_t row = 0; row < is_used.size(); ++row) {
    for (int i = 0; i < window.length && is_used[row]; ++i) {
      table[row * stride + i] = conditions.pulse_shapes[row].at(i - window.lead);
    }
  }
  return table;
}

/// Without covariances it is one row of zeros.
std::vector<float> covariance_table(const Conditions& conditions, const std::vector<Crystal>& crystals, Window window) {
  const std::size_t stride = padded(window.covariance_count());
  if (!conditions.has_covariances) return std::vector<float>(stride);
  std::vector<float> table(conditions.pulse_covariances.size() * stride);
  std::vector<bool> is_done(conditions.pulse_covariances.size());
  for (const Crystal& crystal : crystals) {
    if (crystal.masked || is_done[crystal.covariance]) continue;
    is_done[crystal.covariance] = true;
    const PulseShape& shape = conditions.pulse_shapes[crystal.shape];
    const Window own{shape.lead(), shape.length()};
    const int offset = own.lead - window.lead;
    const int end = std::min(window.length, own.length - offset);
    for (int i = std::max(0, -offset); i < end; ++i) {
      std::copy_n(&conditions.pulse_covariances[crystal.covariance].cov[own.covariance_index(i + offset, i + offset)],
                  end - i, &table[crystal.covariance * stride + window.covariance_index(i, i)]);
    }
  }
  return table;
}

std::vector<float> correlation_table(const Conditions& conditions, int samples) {
  const std::vector<NoiseCorrelation> white{{0, {std::vector{1.0f}, std::vector{1.0f}, std::vector{1.0f}}}};
  std::vector<float> table;
  for (const NoiseCorrelation& entry : conditions.has_correlations ? conditions.noise_correlations : white) {
    for (std::vector<float> row : entry.by_range) {
      row.resize(padded(samples));
      table.insert(table.end(), row.begin(), row.end());
    }
  }
  return table;
}

std::vector<Crystal> make_crystals(const Conditions& conditions, const Parameters& parameters) {
  const auto shapes = rows_by_id(conditions.pulse_shapes);
  const auto covariances = rows_by_id(conditions.pulse_covariances);
  const auto correlations = rows_by_id(conditions.noise_correlations);
  std::vector<Crystal> crystals;
  crystals.reserve(conditions.channels.size());
  for (const Channel& channel : conditions.channels) {
    if (channel.masked != 0) {
      crystals.push_back({.masked = true});
      continue;
    }
    const RegionParameters& region = parameters.region(channel.region);
    const double calibration = gev_per_adc(channel, parameters);
    if (!(std::abs(calibration) <= static_cast<double>(std::numeric_limits<float>::max()))) {
      throw RowError("channels", crystals.size(), "laser_ratio",
                     "with laser_alpha and intercalibration, it gives an infinite calibration");
    }
    const auto laser = static_cast<float>(laser_factor(channel, parameters));
    const int shape = shapes.at(channel.shape_id);
    crystals.push_back({
        .levels = {channel.pedestal[0], channel.pedestal[1], channel.pedestal[2], channel.noise[0], channel.noise[1],
                   channel.noise[2], channel.gain12_over_gain6, channel.gain12_over_gain6 * channel.gain6_over_gain1},
        .shape = shape,
        .covariance = conditions.has_covariances ? covariances.at(channel.covariance_id) : 0,
        .correlation = conditions.has_correlations ? correlations.at(channel.correlation_id) : 0,
        .region = channel.region,
        .gev_per_adc = static_cast<float>(calibration),
        .time_offset = channel.time_offset + region.time_offset,
        .peak_height = conditions.pulse_shapes[shape].at(0),
        .poor_calibration = laser < region.laser_limits[0] || laser > region.laser_limits[1],
        .uses_peak_sample = parameters.uses_peak_sample(channel.region),
    });
  }
  return crystals;
}

}  // namespace

Detector make_detector(const Conditions& conditions, const Parameters& parameters) {
  const FrontEnd& front_end = parameters.front_end;
  const std::vector<bool> is_used = used_shapes(conditions);
  Window window = widest_window(conditions, is_used, front_end.samples);
  const bool has_compiled_fit = front_end.has_cms_frames() && front_end.bunch_samples == 1 &&
                                window.lead <= shape_peak && parameters.time_method != TimeMethod::template_fit;
  if (has_compiled_fit) window = {shape_peak, shape_length};
  const std::vector<Crystal> crystals = make_crystals(conditions, parameters);
  std::vector<std::uint32_t> channels(conditions.channels.size());
  std::ranges::transform(conditions.channels, channels.begin(), &Channel::channel);
  return {IdIndex("kreco::ecal::channels", channels),
          copy_to_device<Crystal>("kreco::ecal::crystals", crystals),
          copy_to_device<float>("kreco::ecal::shapes", shape_table(conditions, is_used, window)),
          copy_to_device<float>("kreco::ecal::covariances", covariance_table(conditions, crystals, window)),
          copy_to_device<float>("kreco::ecal::correlations", correlation_table(conditions, front_end.samples)),
          padded(window.length),
          padded(window.covariance_count()),
          padded(front_end.samples),
          has_compiled_fit};
}

AnyFit plan_any_fit(const Conditions& conditions, const Parameters& parameters) {
  const std::vector<bool> is_used = used_shapes(conditions);
  AnyFit plan{widest_window(conditions, is_used, parameters.front_end.samples), conditions.has_covariances, {}, {}};
  if (parameters.chosen_time_method() != TimeMethod::template_fit) return plan;
  std::vector<FineShape> shapes(is_used.size());
  std::vector<float> values(FineShape::margin);
  for (std::size_t row = 0; row < is_used.size(); ++row) {
    if (!is_used[row]) continue;
    const auto& [id, shape, peak, steps] = conditions.pulse_shapes[row];
    shapes[row] = {std::ssize(values) + peak, steps, peak, static_cast<int>(shape.size()) - 1 - peak};
    values.insert(values.end(), shape.begin(), shape.end());
    values.resize(values.size() + FineShape::margin);
  }
  plan.fine_shapes = copy_to_device<FineShape>("kreco::ecal::fine_shapes", shapes);
  plan.fine_values = copy_to_device<float>("kreco::ecal::fine_values", values);
  return plan;
}

TimeBiasTable make_time_bias_table(const Conditions& conditions) {
  std::vector<TimeBias> points = conditions.time_bias;
  std::ranges::stable_sort(points, {}, &TimeBias::region);
  return {copy_to_device<TimeBias>("kreco::ecal::time_bias", points),
          static_cast<int>(std::ranges::count(points, 0, &TimeBias::region))};
}

}  // namespace kreco::ecal
