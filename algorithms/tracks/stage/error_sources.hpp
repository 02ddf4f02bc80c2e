#pragma once

// Which of the user's columns and keys give the hits' errors and the material.

#include "kreco/core/pipeline/stage.hpp"
#include "kreco/tracks/stage/tables.hpp"

namespace kreco::tracks {

struct ErrorSources {
  ErrorForm form = ErrorForm::none;  ///< of the hits' own errors
  bool uses_modules = false;
  bool uses_material = false;
  bool uses_module_variances = false;
  bool misses_material = false;  ///< the modules have it, but the hits name no modules
};

/// Throws an InputError if nothing gives the hits errors.
ErrorSources find_error_sources(const Sources& sources, const Parameters& parameters, const Variances& common);

// Each is empty if it is not used.
std::vector<Module> read_modules(const io::DatasetReader& conditions, const ErrorSources& errors);
std::vector<ModuleVariances> read_variances(const io::DatasetReader& conditions, const ErrorSources& errors);

}  // namespace kreco::tracks
