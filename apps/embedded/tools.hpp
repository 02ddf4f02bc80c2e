#pragma once

// The subcommands of `kreco`, on datasets that may be in memory. They print nothing.

#include "kreco/apps/embedded/app.hpp"

namespace kreco::embedded {

Result simulate(const std::string& app, const Configuration& source, const Target& target);

/// Without `conditions`, those of the input serve.
Result derive(const std::string& app, const Configuration& source, const Source& input, const Source& conditions,
              const Target& target);

using Figures = std::vector<std::pair<std::string, double>>;

/// The tables of matches are made only if they have a target.
std::pair<Figures, Result> validate(const std::string& app, const Source& truth, const Source& result,
                                    const std::optional<Target>& matches);

/// Appends every table, with all its columns of numbers.
void append_all(const ArrayDataset& arrays, io::DatasetWriter& output);

}  // namespace kreco::embedded
