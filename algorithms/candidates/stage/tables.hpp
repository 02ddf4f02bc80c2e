#pragma once

// The track finder's tables and YAML keys.

#include "kreco/candidates/conditions.hpp"
#include "kreco/candidates/parameters.hpp"
#include "kreco/core/config/config.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::candidates {

/// With every column that the finder reads or copies.
io::Schema hits_schema();
io::Schema links_schema();
io::Schema skipped_events_schema();

io::RecordLayout<Module> modules_layout();
io::RecordLayout<Layer> layers_layout();
io::RecordLayout<LayerPair> layer_pairs_layout();
/// The same without the cuts on sizes.
io::RecordLayout<LayerPair> pair_windows_layout();

Conditions read_conditions(const io::DatasetReader& dataset);

/// The keys under `candidates.derive:`, which only `kreco derive` uses.
struct DeriveSettings {
  float share_min = 0.002f;
  float tail = 0.005f;
};

/// The `candidates:` section.
struct Section {
  Parameters parameters;
  DeriveSettings derive;
};

/// Reads and checks it.
Section read_section(io::Config& config);

}  // namespace kreco::candidates
