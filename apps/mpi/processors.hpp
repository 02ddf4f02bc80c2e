#pragma once

#include <vector>

namespace kreco::apps {

/// The numbers of the processors that this process may run on, also when OpenMP has bound its threads.
std::vector<int> allowed_processors();

/// Undoes the binding that OpenMP gives the main thread at start-up, which the programs it starts would inherit.
void unbind();

/// The cores among the allowed processors: hardware threads of one core count once.
int allowed_cores();

}  // namespace kreco::apps
