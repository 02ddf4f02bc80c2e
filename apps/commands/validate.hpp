#pragma once

#include <functional>

#include "kreco/apps/suite.hpp"

namespace kreco::apps {

/// The work of `kreco validate`, on datasets of any kind. `result_name` is for a message.
///
/// `start_matches` gives an empty writer for the tables of matches, or null for none. It is called anew whenever wide
/// ids make the work start again. The caller commits the last writer.
simulation::Validation validate_datasets(const Algorithm& algorithm, const io::DatasetReader& truth,
                                         const io::DatasetReader& result, const std::string& result_name,
                                         const std::function<io::DatasetWriter*()>& start_matches);

}  // namespace kreco::apps
