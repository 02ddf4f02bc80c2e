#pragma once

#include <memory>

#include "kreco/core/pipeline/stage.hpp"
#include "kreco/pixels/parameters.hpp"

namespace kreco::pixels {

/// Reads and checks the `pixels:` section.
std::unique_ptr<Stage> make_stage(io::Config& config);

/// The tables that the app may read or write, with all their optional columns.
std::vector<io::Schema> known_tables();

}  // namespace kreco::pixels
