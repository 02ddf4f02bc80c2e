#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace kreco::tracks {

/// The team kernels, as `launch:` names them.
inline constexpr std::array kernel_names{"join", "bin", "clean"};

enum class Method : std::uint8_t { broken_line, riemann };

/// `cms` gives the numbers of CMS's code. `corrected` repairs its weights and its propagation of errors.
enum class Formulas : std::uint8_t { corrected, cms };

/// `automatic` is `greedy` for candidates that have the column `shared`, as a finder's do, and else `none`.
enum class Cleaning : std::uint8_t { automatic, none, cms, greedy, likelihood };

/// The cuts on `pt`, `d0` and `z0` of a track of good quality.
struct Region {
  float pt_min;
  float d0_max;
  float z0_max;
};

/// The `tracks:` section, which docs/tracks.md explains. Lengths are in cm, momenta in GeV and the field in T.
struct Parameters {
  Method method = Method::broken_line;
  Formulas formulas = Formulas::corrected;
  float field = 3.8f;
  std::array<float, 3> beam_spot{};
  bool fit_n_as_4 = false;

  float radiation_length = 266.666667f;
  float scattering_log = 0.038f;
  float scattering_riemann = 0.015f;
  float scattering_broken_line = 0.011378576f;
  float scattering_pt_max = 20.0f;

  float chi2_scale = 10.0f;
  float chi2_pt_max = 10.0f;
  std::array<float, 4> chi2_coefficients{0.68177776f, 0.74609577f, -0.08035491f, 0.00315399f};
  Region triplet{0.5f, 0.3f, 12.0f};
  Region quadruplet{0.3f, 0.5f, 12.0f};

  Cleaning cleaning = Cleaning::automatic;
  float cleaning_triplet_score_max = 10.0f;
  float cleaning_anchor_chi2_max = 0.0f;
  float cleaning_anchor_error_max = 0.02f;

  // Only for modules with `material`.
  float mass = 0.13957f;
  float beam_pipe_radius = 2.2f;
  float beam_pipe_material = 0.0023f;

  [[nodiscard]] bool cleans(bool candidates_have_shared) const {
    return cleaning == Cleaning::automatic ? candidates_have_shared : cleaning != Cleaning::none;
  }
};

/// A sensor's two measuring directions, as global unit vectors.
struct Module {
  int module = 0;
  std::array<float, 3> u{};
  std::array<float, 3> v{};
  /// In radiation lengths at normal incidence. If the modules have it, the `corrected` fits scatter in them.
  std::optional<float> material{};
};

/// Throws a ParameterError for the first bad value.
void check(const Parameters& parameters);
/// Throws a RowError for a repeated id or a bad material.
void check(std::span<const Module> modules);

struct ModuleFlaw {
  const char* column;
  std::string complaint;
};

/// What is wrong with a module's axes, if anything.
std::optional<ModuleFlaw> find_flaw(const Module& module);

/// The outcome of a fit. Of several faults, the first in this list is reported.
enum Status : std::uint8_t { fitted, too_few_hits, bad_hit, degenerate, no_result };

/// Why the cleaning has set a track's quality to 0.
enum Cleaned : std::uint8_t { untouched, duplicate, doubtful };

inline constexpr int fewest_fitted_hits = 3;
inline constexpr int most_fitted_hits = 8;

/// The curvature in 1/cm of a unit charge with a pt of 1 GeV, in 1 T.
inline constexpr double bending_per_tesla = 0.00299792458;

}  // namespace kreco::tracks
