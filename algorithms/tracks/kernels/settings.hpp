#pragma once

#include "kreco/core/execution.hpp"
#include "kreco/tracks/parameters.hpp"

namespace kreco::tracks {

/// The parameters in the form that the fit kernels use.
struct Settings {
  bool as_cms;
  bool by_module;  ///< tracks scatter in the modules and the beam pipe, and not in a uniform medium
  Array<float, 3> beam_spot;
  float q_over_pt_per_k;
  float per_radiation_length;
  float scattering_log;
  float scattering_energy;
  float scattering_q_over_pt_min;
  float mass;
  float beam_pipe_radius;
  float beam_pipe_material;
  float chi2_pt_max;
  Array<float, 4> chi2_limit{};  ///< a polynomial in pt
  Region triplet;
  Region quadruplet;

  Settings(const Parameters& given, bool has_material)
      : as_cms(given.formulas == Formulas::cms),
        by_module(has_material),
        beam_spot{given.beam_spot[0], given.beam_spot[1], given.beam_spot[2]},
        q_over_pt_per_k(static_cast<float>(1 / (bending_per_tesla * static_cast<double>(given.field)))),
        per_radiation_length(1.0f / given.radiation_length),
        scattering_log(given.scattering_log),
        scattering_energy(given.method == Method::riemann ? given.scattering_riemann : given.scattering_broken_line),
        scattering_q_over_pt_min(1.0f / given.scattering_pt_max),
        mass(given.mass),
        beam_pipe_radius(given.beam_pipe_radius),
        beam_pipe_material(given.beam_pipe_material),
        chi2_pt_max(given.chi2_pt_max),
        triplet(given.triplet),
        quadruplet(given.quadruplet) {
    constexpr float highland_energy = 0.0136f;
    if (by_module) scattering_energy = highland_energy;
    for (int power = 0; power < 4; ++power) chi2_limit[power] = given.chi2_scale * given.chi2_coefficients[power];
  }
};

}  // namespace kreco::tracks
