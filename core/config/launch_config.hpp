#pragma once

#include <string>
#include <vector>

#include "kreco/core/config/config.hpp"

namespace kreco::io {

/// Reads the `launch:` section for one back end and one app's kernels. One file may serve all back ends and several
/// apps, so the settings of the others, with `all_kernels`, are checked too.
LaunchSettings read_launch(Config& config, const std::string& backend, const std::vector<std::string>& own_kernels,
                           const std::vector<std::string>& all_kernels);

}  // namespace kreco::io
