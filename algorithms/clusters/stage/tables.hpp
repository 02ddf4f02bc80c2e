#pragma once

// The clusterer's tables and YAML keys.

#include "kreco/clusters/conditions.hpp"
#include "kreco/core/config/config.hpp"
#include "kreco/core/io/dataset.hpp"

namespace kreco::clusters {

/// Which of its optional columns the input has.
enum class Timing : std::uint8_t { none, time, time_and_error };

Timing timing_of(const io::DatasetReader& input);

io::Schema rechits_schema(Timing timing);
io::Schema clusters_schema(Timing timing);
io::Schema fractions_schema();

Preset read_preset(io::Config& config);

/// Reads and checks the `clusters:` section.
Parameters read_parameters(io::Config& config);

Conditions read_conditions(const io::DatasetReader& dataset);
/// A table like `channels`, whose neighbours are not read.
Conditions read_cells(const io::DatasetReader& dataset, const std::string& table);
io::Table channels_table(const Conditions& conditions);

}  // namespace kreco::clusters
