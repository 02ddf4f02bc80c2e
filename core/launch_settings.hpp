#pragma once

#include <map>
#include <optional>
#include <string>

namespace kreco {

/// A number that the user may set, with the key that set it. Empty means automatic.
struct Setting {
  std::optional<int> value{};
  std::string key{};
};

struct KernelSettings {
  Setting team_size{};
  Setting vector_length{};
  Setting scratch_level{};
};

/// The `launch:` section, with the running back end's overrides applied. No setting changes a result.
struct LaunchSettings {
  Setting batch_events{};
  Setting team_size{};  ///< for kernels that have none of their own
  std::map<std::string, KernelSettings> kernels{};

  /// A kernel's own settings, completed by the general ones.
  [[nodiscard]] KernelSettings for_kernel(const std::string& name) const;
};

/// What a team kernel runs with.
struct KernelReport {
  std::string name;
  int team_size;
  int vector_length;
  int scratch_level;
};

}  // namespace kreco
