#include "kreco/core/config/launch_config.hpp"

namespace kreco::io {
namespace {

void read_section(Config& config, const std::string& section, const std::vector<std::string>& kernels,
                  LaunchSettings& launch) {
  config.read(section + ".batch_events", launch.batch_events, 1);
  config.read(section + ".team_size", launch.team_size, 1);
  const std::string kernels_section = section + ".kernels.";
  for (const std::string& name : kernels) {
    const std::string own = kernels_section + name;
    KernelSettings& kernel = launch.kernels[name];
    config.read(own + ".team_size", kernel.team_size, 1);
    config.read(own + ".vector_length", kernel.vector_length, 1);
    config.read(own + ".scratch_level", kernel.scratch_level, 0);
  }
}

}  // namespace

LaunchSettings read_launch(Config& config, const std::string& backend, const std::vector<std::string>& own_kernels,
                           const std::vector<std::string>& all_kernels) {
  LaunchSettings launch;
  LaunchSettings elsewhere;
  read_section(config, "launch", all_kernels, launch);
  for (const std::string name : {"openmp", "cuda", "hip"}) {
    read_section(config, "launch." + name, all_kernels, name == backend ? launch : elsewhere);
  }

  const auto record = [&](const std::string& key, const Setting& setting) {
    config.record("launch." + key, setting.value ? std::to_string(*setting.value) : "auto");
  };
  record("batch_events", launch.batch_events);
  for (const std::string& name : own_kernels) {
    const KernelSettings kernel = launch.for_kernel(name);
    record("kernels." + name + ".team_size", kernel.team_size);
    record("kernels." + name + ".vector_length", kernel.vector_length);
    record("kernels." + name + ".scratch_level", kernel.scratch_level);
  }
  return launch;
}

}  // namespace kreco::io
