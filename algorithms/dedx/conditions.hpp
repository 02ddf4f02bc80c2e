#pragma once

// The calibration, a struct for each row of its tables.

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "kreco/core/polynomials/definition.hpp"
#include "kreco/dedx/geometry.hpp"
#include "kreco/dedx/parameters.hpp"

namespace kreco::dedx {

struct Pad {
  int sector = 0;
  int row = 0;
  int pad = 0;
  float gain = 1.0f;
  float residual_gain = 1.0f;
  float threshold = Parameters().default_threshold;

  /// Both gains are finite and above 0. Otherwise the pad is dead, and its clusters are rejected.
  [[nodiscard]] bool is_live() const {
    return std::isfinite(gain) && gain > 0 && std::isfinite(residual_gain) && residual_gain > 0;
  }
};

/// The factors of 1, a, a^2, a^3, a^4, snp, snp^2 and a snp, where a is |tgl| up to the stack's limit.
using StackParameters = std::array<float, 8>;

inline constexpr std::array<float, stack_count> tgl_limits{1.9f, 1.5f, 1.22f, 1.02f};

struct StackCorrection {
  int sector = 0;
  int stack = 0;
  StackParameters tot{1.0f};
  StackParameters max{1.0f};
};

inline constexpr int topology_dim = 5;
inline constexpr int topology_count = 2 * region_count;

/// Pads and stacks that are not listed take the defaults.
struct Conditions {
  std::vector<Pad> pads{};
  std::vector<StackCorrection> stack_corrections{};
  /// For Topology::polynomial: those of q_tot by region, then those of q_max.
  std::vector<polynomials::Definition> topology{};
  /// The largest polynomials::Fit::single_error of those that have no grid. Those with a grid are judged on it.
  double topology_single_error = 0;
};

/// Throws a RowError for a bad pad or stack, and an InputError for missing polynomials.
void check(const Conditions& conditions, const Parameters& parameters);

[[noreturn]] void refuse_index(const char* table, std::size_t row, const char* column, int value, int count);

/// Throws a RowError unless 0 <= value < count.
inline void require_index(const char* table, std::size_t row, const char* column, int value, int count) {
  if (value < 0 || value >= count) refuse_index(table, row, column, value, count);
}

}  // namespace kreco::dedx
