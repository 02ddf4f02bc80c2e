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

/// Axes that were printed with two digits pass.
constexpr float axis_tolerance = 0.02f;

std::optional<ModuleFlaw> find_length_flaw(const char* column, const std::array<float, 3>& axis) {
  const float length = std::hypot(axis[0], axis[1], axis[2]);
  if (std::abs(length - 1.0f) <= axis_tolerance) return std::nullopt;
  return ModuleFlaw{column, "it must be a unit vector, but its length is " + to_text(length)};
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
  require_positive("tracks.cleaning_triplet_score_max", parameters.cleaning_triplet_score_max);
  require_at_least("tracks.cleaning_anchor_chi2_max", parameters.cleaning_anchor_chi2_max, 0.0f);
  require_positive("tracks.cleaning_anchor_error_max", parameters.cleaning_anchor_error_max);
}

void check(std::span<const Module> modules) {
  std::set<int> seen;
  for (std::size_t row = 0; row < modules.size(); ++row) {
    const Module& module = modules[row];
    if (!seen.insert(module.module).second) {
      throw RowError("modules", row, "module", "module " + std::to_string(module.module) + " is repeated");
    }
  }
}

std::optional<ModuleFlaw> find_flaw(const Module& module) {
  const auto& u = module.u;
  const auto& v = module.v;
  if (auto flaw = find_length_flaw("u", u)) return flaw;
  if (auto flaw = find_length_flaw("v", v)) return flaw;
  const float sine = std::hypot(u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]);
  if (sine > axis_tolerance) return std::nullopt;
  return ModuleFlaw{"v", "it is parallel to u, but the two axes must span the module's plane"};
}

}  // namespace kreco::tracks
