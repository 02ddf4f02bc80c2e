#include "kreco/core/launch_settings.hpp"

namespace kreco {

KernelSettings LaunchSettings::for_kernel(const std::string& name) const {
  const auto own = kernels.find(name);
  KernelSettings settings = own == kernels.end() ? KernelSettings{} : own->second;
  // A kernel's own `auto` has a key, and overrides the general size.
  if (!settings.team_size.value && settings.team_size.key.empty()) settings.team_size = team_size;
  const auto name_if_unnamed = [&](Setting& setting, const std::string& leaf) {
    if (setting.key.empty()) setting.key = "launch.kernels." + name + "." + leaf;
  };
  name_if_unnamed(settings.team_size, "team_size");
  name_if_unnamed(settings.vector_length, "vector_length");
  name_if_unnamed(settings.scratch_level, "scratch_level");
  return settings;
}

}  // namespace kreco
