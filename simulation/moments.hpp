#pragma once

#include <cmath>
#include <string>

#include <fmt/format.h>

namespace kreco::simulation {

/// The mean and spread of a series of residuals.
class Moments {
 public:
  void add(double value) {
    ++count_;
    sum_ += value;
    squares_ += value * value;
  }
  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] double mean() const { return sum_ / count_; }
  /// About the mean.
  [[nodiscard]] double rms() const { return std::sqrt(std::abs(squares_ / count_ - mean() * mean())); }

  [[nodiscard]] std::string text(double scale, const char* unit) const {
    return count_ == 0 ? "-" : fmt::format("{:+.2f}, {:.2f} {}", scale * mean(), scale * rms(), unit);
  }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace kreco::simulation
