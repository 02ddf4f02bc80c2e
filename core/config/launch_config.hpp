#pragma once

#include <string>
#include <vector>

#include "kreco/core/config/config.hpp"

namespace kreco::io {

/// A kernel, which `launch.kernels` may name as `<app>.<kernel>`, or as `<kernel>` for every app that has one so named.
struct KernelKey {
  std::string app;
  std::string kernel;
  std::string in_job{};  ///< its name in the job's LaunchSettings; empty if the job does not run it
};

/// Reads the `launch:` section for one back end. One file may serve all back ends and apps, so the settings of the
/// others are checked too.
LaunchSettings read_launch(Config& config, const std::string& backend, const std::vector<KernelKey>& kernels);

}  // namespace kreco::io
