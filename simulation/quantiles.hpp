#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace kreco::simulation {

/// The nearest of the values, of which there is at least one.
inline double quantile(std::vector<double> values, double fraction) {
  const auto place = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

/// Exact quantiles of the first million values. Those fix a width to 0.1 %, and the rest would only take memory.
class Quantiles {
 public:
  void add(float value) {
    constexpr std::size_t enough = 1'000'000;
    if (keys_.size() == enough) return;
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t key = bits ^ (static_cast<std::uint32_t>(static_cast<std::int32_t>(bits) >> 31) | sign);
    keys_.push_back(key);
    ++counts_[key >> fine_bits];
  }

  /// NaN without values.
  [[nodiscard]] double at(double fraction) const;
  [[nodiscard]] double median() const { return at(0.5); }
  /// Half the central 68.3 %: the sigma of a Gaussian, blind to tails.
  [[nodiscard]] double width() const { return (at(0.84135) - at(0.15865)) / 2; }

 private:
  static constexpr std::uint32_t sign = 1U << 31;
  static constexpr int fine_bits = 19;

  std::vector<std::uint32_t> keys_;  ///< the values as integers in the same order
  /// By a key's high bits, so that a quantile need be selected among a few values only.
  std::vector<std::uint32_t> counts_ = std::vector<std::uint32_t>(1U << (32 - fine_bits));
};

}  // namespace kreco::simulation
