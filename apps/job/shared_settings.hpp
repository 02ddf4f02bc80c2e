#pragma once

// Settings that describe the detector, and so must be the same from one app to the next. A default in place of one
// would give wrong results that look right.

#include <string>
#include <vector>

#include "kreco/core/pipeline/chain.hpp"

namespace kreco::apps {

/// The finder and the fit each have a field and a beam spot. In a chain these must agree. An app that runs alone must
/// not fall back on its default where the configuration tells the other app otherwise.
void require_one_field_and_beam(const std::vector<std::string>& apps, io::Config config);

/// Refuses sources that were made with another field, beam spot or calorimeter than these apps would take by default.
Chain::SourceCheck check_of_defaults(std::vector<std::string> apps, io::Config config);

}  // namespace kreco::apps
