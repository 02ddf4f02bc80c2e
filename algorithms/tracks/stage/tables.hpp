#pragma once

// The track fit's tables and YAML keys.

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/tracks/parameters.hpp"

namespace kreco::tracks {

/// The columns that give the hits' errors.
enum class ErrorForm : std::uint8_t { global, local, none, either };

/// Along a module's two axes, for hits without errors. 0 stands for none.
struct Variances {
  float var_u = 0.0f;
  float var_v = 0.0f;
};

struct ModuleVariances : Variances {
  int module = 0;
};

io::Schema hits_schema(ErrorForm form, bool with_module);
io::Schema candidates_schema(bool with_shared);
io::Schema tracks_schema(bool with_cleaned);
io::RecordLayout<ModuleVariances> module_variances_layout();

/// `Row` is a Module, or derives from one.
template <class Row = Module>
io::RecordLayout<Row> modules_layout(bool with_material) {
  auto layout = io::RecordLayout<Row>("modules")
                    .column("module", &Module::module)
                    .column("u", &Module::u)
                    .column("v", &Module::v);
  if (!with_material) return layout;
  return layout.column("material",
                       [](Module& row) -> float& { return row.material.emplace(row.material.value_or(0)); });
}

/// With every optional column.
io::Schema modules_schema();

// These two read and check the `tracks:` section.
Parameters read_parameters(io::Config& config);
Variances read_variances(io::Config& config);

}  // namespace kreco::tracks
