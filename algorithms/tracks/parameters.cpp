#include "kreco/tracks/parameters.hpp"

#include <cmath>
#include <set>

#include "kreco/core/errors.hpp"

namespace kreco::tracks {
namespace {

void check_region(const std::string& prefix, const Region& region) {
  require_at_least(prefix + "pt_min", region.pt_min, 0.0f);
  require_at_least(prefix + "d0_max", region.d0_max, 0.0f);
  require_at_least(prefix + "z0_max", region.z0_max, 0.0f);
}

void check_axis(std::size_t row, const std::string& column, const std::array<float, 3>& axis) {
  constexpr float two_digits = 0.02f;
  const float length = std::hypot(axis[0], axis[1], axis[2]);
  if (std::abs(length - 1.0f) <= two_digits) return;
  throw RowError("modules", row, column, "it must be a unit vector, but its length is " + to_text(length));
}

}  // namespace

void check(const Parameters& parameters) {
  require_finite("tracks.field", parameters.field);
  if (parameters.field == 0.0f) throw ParameterError("tracks.field", "must not be 0: the momentum is found from it");
  for (const float coordinate : parameters.beam_spot) require_finite("tracks.beam_spot", coordinate);
  require_positive("tracks.radiation_length", parameters.radiation_length);
  require_finite("tracks.scattering_log", parameters.scattering_log);
  require_positive("tracks.scattering_riemann", parameters.scattering_riemann);
  require_positive("tracks.scattering_broken_line", parameters.scattering_broken_line);
  require_positive("tracks.scattering_pt_max", parameters.scattering_pt_max);
  require_at_least("tracks.chi2_scale", parameters.chi2_scale, 0.0f);
  require_at_least("tracks.chi2_pt_max", parameters.chi2_pt_max, 0.0f);
  for (const float coefficient : parameters.chi2_coefficients) require_finite("tracks.chi2_coefficients", coefficient);
  check_region("tracks.triplet_", parameters.triplet);
  check_region("tracks.quadruplet_", parameters.quadruplet);
}

void check(std::span<const Module> modules) {
  std::set<int> seen;
  for (std::size_t row = 0; row < modules.size(); ++row) {
    const Module& module = modules[row];
    if (!seen.insert(module.module).second) {
      throw RowError("modules", row, "module", "module " + std::to_string(module.module) + " is repeated");
    }
    check_axis(row, "u", module.u);
    check_axis(row, "v", module.v);
  }
}

}  // namespace kreco::tracks
