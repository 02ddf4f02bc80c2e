#pragma once

// The track fit's tables and YAML keys.

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/tracks/parameters.hpp"

namespace kreco::tracks {

/// The columns that give the hits' errors.
enum class ErrorForm : std::uint8_t { global, local, either };

io::Schema hits_schema(ErrorForm form);
io::Schema candidates_schema(bool with_shared);
io::Schema tracks_schema(bool with_cleaned);
io::RecordLayout<Module> modules_layout();

/// Reads and checks the `tracks:` section.
Parameters read_parameters(io::Config& config);

}  // namespace kreco::tracks
