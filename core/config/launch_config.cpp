#include "kreco/core/config/launch_config.hpp"

namespace kreco::io {
namespace {

void read_kernel(Config& config, const std::string& section, KernelSettings& kernel) {
  config.read(section + ".team_size", kernel.team_size, 1);
  config.read(section + ".vector_length", kernel.vector_length, 1);
  config.read(section + ".scratch_level", kernel.scratch_level, 0);
}

void read_section(Config& config, const std::string& section, const std::vector<KernelKey>& kernels,
                  LaunchSettings& launch) {
  config.read(section + ".batch_events", launch.batch_events, 1);
  config.read(section + ".team_size", launch.team_size, 1);
  for (const KernelKey& key : kernels) {
    KernelSettings unused;
    KernelSettings& kernel = key.in_job.empty() ? unused : launch.kernels[key.in_job];
    read_kernel(config, section + ".kernels." + key.kernel, kernel);
    read_kernel(config, section + ".kernels." + key.app + "." + key.kernel, kernel);
  }
}

}  // namespace

LaunchSettings read_launch(Config& config, const std::string& backend, const std::vector<KernelKey>& kernels) {
  LaunchSettings launch;
  LaunchSettings elsewhere;
  read_section(config, "launch", kernels, launch);
  for (const std::string name : {"openmp", "cuda", "hip"}) {
    read_section(config, "launch." + name, kernels, name == backend ? launch : elsewhere);
  }

  const auto record = [&](const std::string& key, const Setting& setting) {
    config.record("launch." + key, setting.value ? std::to_string(*setting.value) : "auto");
  };
  record("batch_events", launch.batch_events);
  for (const KernelKey& key : kernels) {
    if (key.in_job.empty()) continue;
    const KernelSettings kernel = launch.for_kernel(key.in_job);
    record("kernels." + key.in_job + ".team_size", kernel.team_size);
    record("kernels." + key.in_job + ".vector_length", kernel.vector_length);
    record("kernels." + key.in_job + ".scratch_level", kernel.scratch_level);
  }
  return launch;
}

}  // namespace kreco::io
