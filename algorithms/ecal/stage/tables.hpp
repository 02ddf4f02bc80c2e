#pragma once

// The ECAL's tables and YAML keys.

#include <vector>

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/ecal/conditions.hpp"

namespace kreco::ecal {

/// The front end of the keys, with the samples and gains of a table like `digis`.
FrontEnd front_end_of(const io::DatasetReader& input, const std::string& table, FrontEnd keys);

io::Schema digis_schema(const FrontEnd& front_end);
io::Schema rechits_schema(const FrontEnd& front_end);

/// Reads the `ecal:` section, and checks what does not depend on the input.
Parameters read_parameters(io::Config& config);

Conditions read_conditions(const io::DatasetReader& dataset, const FrontEnd& front_end);
/// Of `channels`, all but the pedestals, the noise and the ids.
std::vector<Channel> read_calibration(const io::DatasetReader& dataset);
std::vector<io::Table> conditions_tables(const Conditions& conditions, const FrontEnd& front_end = {});

}  // namespace kreco::ecal
