#include "kreco/ecal/conditions.hpp"

#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <unordered_set>

#include "kreco/core/errors.hpp"

namespace kreco::ecal {
namespace {

using Ids = std::unordered_set<std::int64_t>;

/// The checks on one row of a table.
struct Row {
  const char* table;
  std::size_t index;

  [[noreturn]] void refuse(const std::string& column, const std::string& complaint) const {
    throw RowError(table, index, column, complaint);
  }
  void finite(const char* column, float value) const {
    if (!std::isfinite(value)) refuse(column, to_text(value) + " is not finite");
  }
  void finite(const char* column, std::span<const float> values) const {
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (!std::isfinite(values[k])) finite((column + ("_" + std::to_string(k))).c_str(), values[k]);
    }
  }
  void positive(const char* column, float value) const {
    finite(column, value);
    if (value <= 0) refuse(column, to_text(value) + " is not above 0");
  }
  void region(int value) const {
    if (value != 0 && value != 1) refuse("region", std::to_string(value) + " is neither 0 (barrel) nor 1 (endcap)");
  }
  void unique(const char* column, std::int64_t id, Ids& seen) const {
    if (!seen.insert(id).second) refuse(column, std::to_string(id) + " is repeated");
  }
  void listed(const char* column, std::int64_t id, const Ids& ids, const char* in_table) const {
    if (!ids.contains(id)) refuse(column, std::to_string(id) + " is not an id in " + in_table);
  }
};

template <class Entry, class Check>
Ids check_table(const char* table, const std::vector<Entry>& entries, const Check& check_entry) {
  Ids ids;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Row row{table, index};
    row.unique("id", entries[index].id, ids);
    check_entry(row, entries[index]);
  }
  return ids;
}

void check_constants(const Row& row, const Channel& channel) {
  row.region(channel.region);
  row.finite("pedestal", channel.pedestal);
  row.finite("noise", channel.noise);
  for (int range = 0; range < range_count; ++range) {
    const float noise = channel.noise[range];
    if (noise < 0) row.refuse("noise_" + std::to_string(range), to_text(noise) + " is negative");
  }
  row.positive("gain12_over_gain6", channel.gain12_over_gain6);
  row.positive("gain6_over_gain1", channel.gain6_over_gain1);
  row.finite("intercalibration", channel.intercalibration);
  row.positive("laser_ratio", channel.laser_ratio);
  row.finite("laser_alpha", channel.laser_alpha);
  row.finite("time_offset", channel.time_offset);
}

void check_time_bias(const std::vector<TimeBias>& points) {
  constexpr float none = -std::numeric_limits<float>::infinity();
  std::array previous{none, none};
  for (std::size_t index = 0; index < points.size(); ++index) {
    const Row row{"time_bias", index};
    const TimeBias& point = points[index];
    row.region(point.region);
    row.finite("amplitude", point.amplitude);
    row.finite("shift", point.shift);
    if (point.amplitude <= previous[point.region]) {
      row.refuse("amplitude", to_text(point.amplitude) + " does not rise from " + to_text(previous[point.region]));
    }
    previous[point.region] = point.amplitude;
  }
}

}  // namespace

void check(const Conditions& conditions) {
  const Ids shapes = check_table("pulse_shapes", conditions.pulse_shapes, [](const Row& row, const PulseShape& entry) {
    row.finite("shape", entry.shape);
    row.positive("shape_2", entry.shape[shape_peak]);
  });
  const Ids covariances =
      check_table("pulse_covariances", conditions.pulse_covariances,
                  [](const Row& row, const PulseCovariance& entry) { row.finite("cov", entry.cov); });
  const Ids correlations = check_table("noise_correlations", conditions.noise_correlations,
                                       [](const Row& row, const NoiseCorrelation& entry) {
                                         for (int range = 0; range < range_count; ++range) {
                                           row.finite(correlation_columns[range], entry.by_range[range]);
                                         }
                                       });

  Ids channels;
  for (std::size_t index = 0; index < conditions.channels.size(); ++index) {
    const Row row{"channels", index};
    const Channel& channel = conditions.channels[index];
    row.unique("channel", channel.channel, channels);
    check_constants(row, channel);
    row.listed("shape_id", channel.shape_id, shapes, "pulse_shapes");
    row.listed("covariance_id", channel.covariance_id, covariances, "pulse_covariances");
    row.listed("correlation_id", channel.correlation_id, correlations, "noise_correlations");
  }
  check_time_bias(conditions.time_bias);
}

double laser_factor(const Channel& channel, const Parameters& parameters) {
  if (!parameters.laser_correction) return 1.0;
  return std::pow(static_cast<double>(channel.laser_ratio), -static_cast<double>(channel.laser_alpha));
}

double gev_per_adc(const Channel& channel, const Parameters& parameters) {
  return static_cast<double>(parameters.region(channel.region).adc_to_gev) *
         static_cast<double>(channel.intercalibration) * laser_factor(channel, parameters);
}

}  // namespace kreco::ecal
