#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace kreco::apps {

/// The value below which `fraction` of the values lie, interpolated. NaN if there are none.
inline double quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::ranges::sort(values);
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - std::floor(place));
}

inline double median(const std::vector<double>& values) { return quantile(values, 0.5); }

}  // namespace kreco::apps
