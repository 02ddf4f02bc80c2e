#pragma once

#include <memory>

#include "kreco/core/pipeline/stage.hpp"

namespace kreco::candidates {

/// Reads and checks the `candidates:` section.
std::unique_ptr<Stage> make_stage(io::Config& config);

/// The tables that the app may read or write, with all their optional columns.
std::vector<io::Schema> known_tables();

}  // namespace kreco::candidates
