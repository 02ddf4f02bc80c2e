#pragma once

// The work of `kreco derive`, on datasets of any kind.

#include <functional>

#include "kreco/apps/suite.hpp"

namespace kreco::apps {

/// Checks every key, and refuses an app that has nothing to derive.
simulation::Deriver read_deriver(const Algorithm& algorithm, io::Config& config);

/// Appends the conditions to the writer that `start_output` gives once they are known. The caller commits it.
simulation::Derived derive_datasets(const simulation::Deriver& deriver, const io::DatasetReader& input,
                                    const io::DatasetReader& conditions,
                                    const std::function<io::DatasetWriter&()>& start_output);

}  // namespace kreco::apps
