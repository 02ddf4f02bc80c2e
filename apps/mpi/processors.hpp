#pragma once

#include <span>
#include <string>
#include <vector>

namespace kreco::apps {

/// The numbers of the processors that this process may run on, also when OpenMP has bound its threads.
std::vector<int> allowed_processors();

/// Undoes the binding that OpenMP gives the main thread at start-up, which the programs it starts would inherit.
void unbind();

/// The cores among the allowed processors: hardware threads of one core count once.
int allowed_cores();

/// The allowed processors, with the hardware threads of a core side by side.
std::vector<int> processors_by_core();

/// Binds each of so many OpenMP threads to one of these processors, as far apart as they allow.
void bind_threads(int threads, std::span<const int> processors);

/// OpenMP's policy: false, true, primary, close or spread.
std::string openmp_binding();

}  // namespace kreco::apps
