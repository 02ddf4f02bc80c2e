#include "kreco/apps/study/identity.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "kreco/core/config/yaml_entries.hpp"
#include "kreco/core/io/output/checksum.hpp"

namespace kreco::apps {

std::string study_identity(const std::string& yaml) {
  io::YamlEntries entries = io::parse_yaml(yaml, "the study");
  entries.erase("study.repeats");
  entries.erase("study.seconds");
  for (auto& [key, value] : entries) {
    for (std::string& item : value.items) {
      // A path need not start the text, as in a launcher's --hostfile=/home/me/hosts.
      if (item.find('/') == std::string::npos) continue;
      item = fmt::format("{} ({})", std::filesystem::path(item).filename().string(), io::checksum_of_text(item));
    }
  }
  return io::format_yaml({entries.begin(), entries.end()});
}

}  // namespace kreco::apps
