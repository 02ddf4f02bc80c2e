#pragma once

#include <string>

namespace kreco::apps {

// Each is a program's whole `main`. The status is 0 for done, 2 for bad usage, configuration or input, and 1 otherwise.

/// kreco-<name>.
int run_app(const std::string& name, int argc, char** argv);

/// kreco.
int run_tools(int argc, char** argv);

}  // namespace kreco::apps
