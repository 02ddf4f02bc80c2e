#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace kreco::apps {

/// Members stay in the order in which they are added.
using Json = nlohmann::ordered_json;

/// The contents of a JSON file. Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace kreco::apps
