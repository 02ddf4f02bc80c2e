#pragma once

// The ECAL's tables and YAML keys.

#include <vector>

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/ecal/conditions.hpp"

namespace kreco::ecal {

io::Schema digis_schema();
io::Schema rechits_schema();

/// Reads and checks the `ecal:` section.
Parameters read_parameters(io::Config& config);

Conditions read_conditions(const io::DatasetReader& dataset);
std::vector<io::Table> conditions_tables(const Conditions& conditions);

}  // namespace kreco::ecal
