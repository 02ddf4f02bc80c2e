#pragma once

// How a program ends: its message, its error report and its status.

#include <functional>
#include <string>

#include "kreco/apps/cli/error_report.hpp"

namespace kreco::apps {

inline constexpr int failure = 1;
inline constexpr int bad_input = 2;

/// Returns the status of `body`. If that throws, or what it prints is lost, this says why and returns a failing status.
int with_exit_status(const std::string& program, const std::function<int(ErrorReport&)>& body);

}  // namespace kreco::apps
