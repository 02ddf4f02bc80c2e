#pragma once

#include <string>

namespace kreco::io {

inline constexpr int format_version = 1;

/// What made a dataset.
struct Metadata {
  std::string program_version;
  std::string backend;
  std::string configuration;  ///< YAML
};

}  // namespace kreco::io
