#pragma once

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <vector>

namespace kreco::io::hdf5 {

/// Where the library looks for a file that `referrer` names, in its order. The variable may list prefixes.
inline std::vector<std::filesystem::path> places_to_search(const std::filesystem::path& name,
                                                           const std::filesystem::path& referrer,
                                                           const char* prefix_variable) {
  namespace fs = std::filesystem;
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(name);
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  const fs::path folder = fs::absolute(referrer).parent_path();
  const char* const variable = std::getenv(prefix_variable);
  std::istringstream prefixes(variable == nullptr ? "" : variable);
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    constexpr std::string_view origin = "${ORIGIN}";
    if (prefix.starts_with(origin)) prefix.replace(0, origin.size(), folder.string() + "/");
    places.push_back(prefix / relative);
  }
  std::error_code ignored;
  places.insert(places.end(), {folder / relative, relative, fs::canonical(referrer, ignored).parent_path() / relative});
  return places;
}

}  // namespace kreco::io::hdf5
