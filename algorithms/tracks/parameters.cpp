#include "kreco/tracks/parameters.hpp"

#include <cmath>
#include <set>

#include "kreco/core/errors.hpp"
#include "kreco/core/math/plane_axes.hpp"

namespace kreco::tracks {
namespace {

void check_region(const std::string& prefix, const Region& region) {
  require_at_least(prefix + "pt_min", region.pt_min, 0.0f);
  require_at_least(prefix + "d0_max", region.d0_max, 0.0f);
  require_at_least(prefix + "z0_max", region.z0_max, 0.0f);
}

std::optional<ModuleFlaw> find_length_flaw(const char* column, const std::array<float, 3>& axis) {
  if (is_unit(axis)) return std::nullopt;
  return ModuleFlaw{column, "it must be a unit vector, but its length is " + to_text(length_of(axis))};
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
  require_at_least("tracks.mass", parameters.mass, 0.0f);
  require_at_least("tracks.beam_pipe_radius", parameters.beam_pipe_radius, 0.0f);
  require_at_least("tracks.beam_pipe_material", parameters.beam_pipe_material, 0.0f);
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
    if (module.material.has_value() != modules[0].material.has_value()) {
      throw RowError("modules", row, "material", "all modules must have it, or none");
    }
    if (const float material = module.material.value_or(0.0f); !std::isfinite(material) || material < 0) {
      throw RowError("modules", row, "material", "it must be finite and at least 0, not " + to_text(material));
    }
  }
}

std::optional<ModuleFlaw> find_flaw(const Module& module) {
  if (auto flaw = find_length_flaw("u", module.u)) return flaw;
  if (auto flaw = find_length_flaw("v", module.v)) return flaw;
  if (are_parallel(module.u, module.v)) return ModuleFlaw{"v", parallel_axes_complaint};
  return std::nullopt;
}

}  // namespace kreco::tracks
