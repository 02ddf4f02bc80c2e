#include "kreco/ecal/conditions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "kreco/core/errors.hpp"

namespace kreco::ecal {
namespace {

using Ids = std::unordered_set<std::int64_t>;

std::string entry_name(const std::string& column, std::ptrdiff_t index) { return column + "_" + std::to_string(index); }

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
    for (int k = 0; k < std::ssize(values); ++k) {
      if (!std::isfinite(values[k])) finite(entry_name(column, k).c_str(), values[k]);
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

template <class Entry>
Ids unique_ids(const char* table, const std::vector<Entry>& entries) {
  Ids ids;
  for (std::size_t index = 0; index < entries.size(); ++index) Row{table, index}.unique("id", entries[index].id, ids);
  return ids;
}

template <class Entry, class Check>
void check_used(const char* table, const std::vector<Entry>& entries, const Ids& used, const Check& check_entry) {
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (used.contains(entries[index].id)) check_entry(Row{table, index}, entries[index]);
  }
}

/// What the channels that are not masked refer to.
struct Used {
  Ids shapes;
  Ids covariances;
  Ids correlations;
  Ids lower_gain_correlations;  ///< of the channels that are still fitted after a gain switch
  Ids regions;

  void add(const Channel& channel, const Parameters& parameters) {
    shapes.insert(channel.shape_id);
    covariances.insert(channel.covariance_id);
    correlations.insert(channel.correlation_id);
    if (parameters.front_end.has_gains && !parameters.uses_peak_sample(channel.region)) {
      lower_gain_correlations.insert(channel.correlation_id);
    }
    regions.insert(channel.region);
  }
};

void check_gain_ratio(const Row& row, const char* column, float ratio) {
  row.positive(column, ratio);
  if (ratio < 1) row.refuse(column, to_text(ratio) + " is below 1, but it is the higher gain over the lower");
}

void check_levels(const Row& row, const Channel& channel, const FrontEnd& front_end) {
  for (int range = 0; range < (front_end.has_gains ? range_count : 1); ++range) {
    const float pedestal = channel.pedestal[range];
    const float noise = channel.noise[range];
    if (std::isfinite(pedestal) && std::isfinite(noise) && noise >= 0) continue;
    const auto name = [&](const char* column) { return front_end.has_gains ? entry_name(column, range) : column; };
    row.finite(name("pedestal").c_str(), pedestal);
    row.finite(name("noise").c_str(), noise);
    row.refuse(name("noise"), to_text(noise) + " is negative");
  }
  if (front_end.has_cms_frames() && channel.pedestal[0] > largest_adc) {
    row.refuse("pedestal_0",
               to_text(channel.pedestal[0]) + " is above the largest count, " + std::to_string(largest_adc));
  }
  if (!front_end.has_gains) return;
  check_gain_ratio(row, "gain12_over_gain6", channel.gain12_over_gain6);
  check_gain_ratio(row, "gain6_over_gain1", channel.gain6_over_gain1);
}

void check_constants(const Row& row, const Channel& channel, const Parameters& parameters) {
  row.region(channel.region);
  check_levels(row, channel, parameters.front_end);
  row.finite("intercalibration", channel.intercalibration);
  if (channel.intercalibration < 0) {
    row.refuse("intercalibration",
               to_text(channel.intercalibration) + " is negative. Set masked for a channel without one");
  }
  if (parameters.laser_correction) {
    row.positive("laser_ratio", channel.laser_ratio);
    row.finite("laser_alpha", channel.laser_alpha);
  }
  row.finite("time_offset", channel.time_offset);
}

void check_shape(const Row& row, const PulseShape& entry) {
  const auto& shape = entry.shape;
  if (shape.size() > longest_shape) {
    row.refuse("shape", "it has " + std::to_string(shape.size()) + " entries, and may have 4096");
  }
  if (entry.steps < 1 || entry.steps > longest_shape) {
    row.refuse("steps", std::to_string(entry.steps) + " is not from 1 to 4096");
  }
  if (entry.peak < 0 || entry.peak >= std::ssize(shape)) {
    row.refuse("peak", std::to_string(entry.peak) + " is not one of the shape's " + std::to_string(shape.size()) +
                           " entries, counted from 0");
  }
  row.finite("shape", shape);
  const float peak = shape[entry.peak];
  // The top of a finely measured shape is flat within its errors. That of a locked beam may lie between two samples.
  const float allowed = entry.steps == 1 ? peak : 1.01f * peak;
  const auto highest = std::ranges::max_element(shape) - shape.begin();
  if (shape[highest] > allowed && peak > 0 && std::abs(highest - entry.peak) >= entry.steps) {
    row.refuse(entry_name("shape", highest),
               to_text(shape[highest]) + " is above " + entry_name("shape", entry.peak) +
                   ", where the pulse must peak. Give the highest entry's number in column peak");
  }
  if (peak <= 0) row.positive(entry_name("shape", entry.peak).c_str(), peak);
  if (shape[0] > peak / 3) {
    row.refuse("shape_0", to_text(shape[0]) +
                              " is over a third of the peak, so the shape lacks its rising edge. Begin it earlier, and "
                              "give the highest entry's number in column peak");
  }
}

/// A covariance's entries belong to the samples of a shape, so all its shapes must cover the same ones.
/// Returns their number for each covariance that is used.
std::unordered_map<std::int64_t, int> covariance_lengths(const Conditions& conditions) {
  std::unordered_map<std::int64_t, std::pair<int, int>> shapes;
  std::unordered_map<std::int64_t, std::pair<int, int>> covered;
  std::unordered_map<std::int64_t, int> lengths;
  for (const PulseShape& entry : conditions.pulse_shapes) {
    if (entry.steps > 0) shapes[entry.id] = {entry.lead(), entry.length()};
  }
  for (std::size_t index = 0; index < conditions.channels.size(); ++index) {
    const Channel& channel = conditions.channels[index];
    if (channel.masked != 0) continue;
    const std::pair own = shapes.at(channel.shape_id);
    const auto [entry, is_new] = covered.try_emplace(channel.covariance_id, own);
    if (is_new) lengths[channel.covariance_id] = own.second;
    if (entry->second == own) continue;
    Row{"channels", index}.refuse(
        "covariance_id",
        std::to_string(channel.covariance_id) + " also serves a shape that covers other samples than this channel's");
  }
  return lengths;
}

/// No covariance exceeds the product of its two standard deviations. The margins allow for coarsely rounded entries.
void check_covariance(const Row& row, const PulseCovariance& entry, int length) {
  const auto& cov = entry.cov;
  if (std::ssize(cov) != length * (length + 1) / 2) {
    row.refuse("cov", "it has " + std::to_string(cov.size()) + " entries, but the upper triangle over the shape's " +
                          std::to_string(length) + " samples has " + std::to_string(length * (length + 1) / 2));
  }
  row.finite("cov", cov);
  const auto diagonal = [=](int i) { return i * length - i * (i - 1) / 2; };
  std::vector<float> sigma(length);
  for (int i = 0; i < length; ++i) sigma[i] = std::sqrt(std::abs(cov[diagonal(i)]));
  const float margin = 0.1f * std::ranges::max(sigma) * std::ranges::max(sigma);
  for (int i = 0; i < length; ++i) {
    for (int j = i + 1; j < length; ++j) {
      const int index = diagonal(i) + j - i;
      if (std::abs(cov[index]) <= 2 * sigma[i] * sigma[j] + margin) continue;
      row.refuse(entry_name("cov", index),
                 to_text(cov[index]) + " is too large for the variances " + entry_name("cov", diagonal(i)) + " and " +
                     entry_name("cov", diagonal(j)) + ". The entries must be the upper triangle, row by row");
    }
  }
}

void check_correlation(const Row& row, const NoiseCorrelation& entry, int range) {
  constexpr float rounding = 0.01f;
  const char* const column = correlation_columns[range];
  const auto& rho = entry.by_range[range];
  row.finite(column, rho);
  // Zeros stand for a lower gain that was not measured. A frame that needs them is flagged as failed.
  if (range > 0 && std::ranges::count(rho, 0.0f) == std::ssize(rho)) return;
  if (rho.empty()) row.refuse(column, "it has no entries");
  if (std::abs(rho[0] - 1) > rounding) {
    row.refuse(entry_name(column, 0), to_text(rho[0]) + " must be 1: it is the correlation of a sample with itself");
  }
  for (int distance = 1; distance < std::ssize(rho); ++distance) {
    if (std::abs(rho[distance]) <= 1 + rounding) continue;
    row.refuse(entry_name(column, distance), to_text(rho[distance]) + " is not a correlation, from -1 to 1");
  }
}

void check_time_bias(const std::vector<TimeBias>& points, const Ids& used_regions) {
  constexpr float none = -std::numeric_limits<float>::infinity();
  std::array previous{none, none};
  for (std::size_t index = 0; index < points.size(); ++index) {
    const Row row{"time_bias", index};
    const TimeBias& point = points[index];
    row.region(point.region);
    if (!used_regions.contains(point.region)) continue;
    row.finite("amplitude", point.amplitude);
    row.finite("shift", point.shift);
    if (point.amplitude <= previous[point.region]) {
      row.refuse("amplitude", to_text(point.amplitude) + " does not rise from " + to_text(previous[point.region]));
    }
    previous[point.region] = point.amplitude;
  }
}

}  // namespace

void check(const Conditions& conditions, const Parameters& parameters) {
  const Ids shapes = unique_ids("pulse_shapes", conditions.pulse_shapes);
  const Ids covariances = unique_ids("pulse_covariances", conditions.pulse_covariances);
  const Ids correlations = unique_ids("noise_correlations", conditions.noise_correlations);
  Ids channels;
  Used used;
  for (std::size_t index = 0; index < conditions.channels.size(); ++index) {
    const Row row{"channels", index};
    const Channel& channel = conditions.channels[index];
    row.unique("channel", channel.channel, channels);
    if (channel.masked != 0) continue;
    check_constants(row, channel, parameters);
    row.listed("shape_id", channel.shape_id, shapes, "pulse_shapes");
    if (conditions.has_covariances)
      row.listed("covariance_id", channel.covariance_id, covariances, "pulse_covariances");
    if (conditions.has_correlations)
      row.listed("correlation_id", channel.correlation_id, correlations, "noise_correlations");
    used.add(channel, parameters);
  }

  check_used("pulse_shapes", conditions.pulse_shapes, used.shapes, check_shape);
  if (conditions.has_covariances) {
    const auto lengths = covariance_lengths(conditions);
    check_used(
        "pulse_covariances", conditions.pulse_covariances, used.covariances,
        [&](const Row& row, const PulseCovariance& entry) { check_covariance(row, entry, lengths.at(entry.id)); });
  }
  for (int range = 0; range < range_count && conditions.has_correlations; ++range) {
    check_used("noise_correlations", conditions.noise_correlations,
               range == 0 ? used.correlations : used.lower_gain_correlations,
               [range](const Row& row, const NoiseCorrelation& entry) { check_correlation(row, entry, range); });
  }
  if (parameters.chosen_time_method() == TimeMethod::ratio) check_time_bias(conditions.time_bias, used.regions);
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
