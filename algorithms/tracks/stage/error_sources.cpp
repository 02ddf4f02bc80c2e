#include "kreco/tracks/stage/error_sources.hpp"

#include <cmath>

#include "kreco/core/io/conditions.hpp"

namespace kreco::tracks {
namespace {

/// If it has only one, the reading refuses it.
bool has_variances(const io::DatasetReader& dataset, const io::Schema& table) {
  return io::has_optional_column(dataset, table, "var_u") || io::has_optional_column(dataset, table, "var_v");
}

ErrorForm form_of_hits(const io::DatasetReader& input) {
  const io::Schema hits = hits_schema(ErrorForm::either, true);
  if (io::has_optional_column(input, hits, "cov")) return ErrorForm::global;
  // An absent table is for the reading to refuse.
  return !input.has("hits") || has_variances(input, hits) ? ErrorForm::local : ErrorForm::none;
}

}  // namespace

ErrorSources find_error_sources(const Sources& sources, const Parameters& parameters, const Variances& common) {
  const auto& [input, conditions] = sources;
  const bool has_material =
      parameters.formulas == Formulas::corrected && io::has_optional_column(conditions, modules_schema(), "material");
  ErrorSources errors{form_of_hits(input)};
  const bool needs_modules = errors.form != ErrorForm::global || has_material;
  const bool names_modules =
      !input.has("hits") ||
      (needs_modules && io::has_optional_column(input, hits_schema(ErrorForm::either, true), "module"));
  errors.uses_modules = needs_modules && names_modules;
  errors.uses_material = has_material && names_modules;
  errors.misses_material = has_material && !names_modules;
  errors.uses_module_variances =
      errors.form == ErrorForm::none && names_modules && has_variances(conditions, modules_schema());

  if ((errors.form == ErrorForm::local && !names_modules) ||
      (errors.form == ErrorForm::none && !errors.uses_module_variances && common.var_u == 0)) {
    throw InputError(input.location("hits") +
                     ": the hits need errors: columns cov_0 to cov_5, or module, var_u and var_v. The last two may "
                     "instead be columns of the table modules, or the keys tracks.var_u and tracks.var_v");
  }
  return errors;
}

std::vector<Module> read_modules(const io::DatasetReader& conditions, const ErrorSources& errors) {
  if (!errors.uses_modules) return {};
  if (!conditions.has("modules")) {
    throw InputError(conditions.location("modules") +
                     ": no such table, and hits with errors along their modules' axes need it. Name its dataset with "
                     "--conditions");
  }
  return io::read_records(conditions, modules_layout(errors.uses_material));
}

std::vector<ModuleVariances> read_variances(const io::DatasetReader& conditions, const ErrorSources& errors) {
  if (!errors.uses_module_variances) return {};
  std::vector<ModuleVariances> modules = io::read_records(conditions, module_variances_layout());
  for (std::size_t row = 0; row < modules.size(); ++row) {
    for (const auto& [column, value] : {std::pair("var_u", modules[row].var_u), {"var_v", modules[row].var_v}}) {
      if (std::isfinite(value) && value > 0) continue;
      throw RowError(conditions.location("modules"), row, column,
                     "it must be finite and above 0, not " + to_text(value));
    }
  }
  return modules;
}

}  // namespace kreco::tracks
