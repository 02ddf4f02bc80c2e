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

void append_padded(std::vector<float>& table, std::span<const float> row, std::size_t stride) {
  table.insert(table.end(), row.begin(), row.end());
  table.resize(table.size() + stride - row.size());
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
    crystals.push_back({
        .levels = {channel.pedestal[0], channel.pedestal[1], channel.pedestal[2], channel.noise[0], channel.noise[1],
                   channel.noise[2], channel.gain12_over_gain6, channel.gain12_over_gain6 * channel.gain6_over_gain1},
        .shape = shapes.at(channel.shape_id),
        .covariance = covariances.at(channel.covariance_id),
        .correlation = correlations.at(channel.correlation_id),
        .region = channel.region,
        .gev_per_adc = static_cast<float>(calibration),
        .time_offset = channel.time_offset + region.time_offset,
        .poor_calibration = laser < region.laser_limits[0] || laser > region.laser_limits[1],
        .uses_peak_sample = region.gain_switch_max_sample,
    });
  }
  return crystals;
}

}  // namespace

Detector make_detector(const Conditions& conditions, const Parameters& parameters) {
  std::vector<float> shapes;
  std::vector<float> covariances;
  std::vector<float> correlations;
  for (const PulseShape& entry : conditions.pulse_shapes) append_padded(shapes, entry.shape, shape_length);
  for (const PulseCovariance& entry : conditions.pulse_covariances) {
    append_padded(covariances, entry.cov, covariance_stride);
  }
  for (const NoiseCorrelation& entry : conditions.noise_correlations) {
    for (const auto& row : entry.by_range) append_padded(correlations, row, correlation_stride);
  }
  std::vector<std::uint32_t> channels(conditions.channels.size());
  std::ranges::transform(conditions.channels, channels.begin(), &Channel::channel);
  return {IdIndex("kreco::ecal::channels", channels),
          copy_to_device<Crystal>("kreco::ecal::crystals", make_crystals(conditions, parameters)),
          copy_to_device<float>("kreco::ecal::shapes", shapes),
          copy_to_device<float>("kreco::ecal::covariances", covariances),
          copy_to_device<float>("kreco::ecal::correlations", correlations)};
}

TimeBiasTable make_time_bias_table(const Conditions& conditions) {
  std::vector<TimeBias> points = conditions.time_bias;
  std::ranges::stable_sort(points, {}, &TimeBias::region);
  return {copy_to_device<TimeBias>("kreco::ecal::time_bias", points),
          static_cast<int>(std::ranges::count(points, 0, &TimeBias::region))};
}

}  // namespace kreco::ecal
