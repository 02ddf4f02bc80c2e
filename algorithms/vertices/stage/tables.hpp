#pragma once

// The vertex finder's tables and YAML keys.

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/table.hpp"
#include "kreco/vertices/parameters.hpp"

namespace kreco::vertices {

io::Schema tracks_schema();
io::Schema vertices_schema();
io::Schema track_vertex_schema();

/// Reads and checks the `vertices:` section.
Parameters read_parameters(io::Config& config);

}  // namespace kreco::vertices
