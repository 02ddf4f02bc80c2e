#pragma once

#include "kreco/apps/cli/json_text.hpp"

namespace kreco::apps {

/// What a time was measured on: `machine`, `build` and `run`, as docs/score.md lists them. Since results are passed
/// around, it names no host, user or path. Kokkos must be running.
Json machine_record();

}  // namespace kreco::apps
