#pragma once

#include <fmt/format.h>

#include "kreco/core/config/config.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::apps {

inline void warn_of_unread_flags(const io::Config& config) {
  for (const std::string& key : config.unread_flags()) {
    fmt::print(stderr, "warning: --set {} has no effect on this command\n", io::printable(key));
  }
}

}  // namespace kreco::apps
