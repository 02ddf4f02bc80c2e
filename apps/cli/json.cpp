#include "kreco/apps/cli/json.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kreco::apps {
namespace {

std::string json_string(const std::string& text) {
  std::string json = "\"";
  for (const char letter : text) {
    const bool is_special = letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ';
    json += is_special ? fmt::format("\\u{:04x}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return json + '"';
}

std::string json_number(double value) { return std::isfinite(value) ? fmt::to_string(value) : "null"; }

}  // namespace

JsonObject& JsonObject::number(const std::string& name, double value) { return member(name, json_number(value)); }

JsonObject& JsonObject::numbers(const std::string& name, const std::vector<double>& values) {
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(), json_number);
  return member(name, fmt::format("[{}]", fmt::join(items, ", ")));
}

JsonObject& JsonObject::word(const std::string& name, const std::string& value) {
  return member(name, json_string(value));
}

JsonObject& JsonObject::object(const std::string& name, const JsonObject& value) { return member(name, value.line()); }

JsonObject& JsonObject::objects(const std::string& name, const std::vector<JsonObject>& values) {
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(), &JsonObject::line);
  return member(name, fmt::format("[\n    {}\n  ]", fmt::join(items, ",\n    ")));
}

JsonObject& JsonObject::member(const std::string& name, const std::string& json) {
  members_.push_back(json_string(name) + ": " + json);
  return *this;
}

std::string JsonObject::line() const { return fmt::format("{{{}}}", fmt::join(members_, ", ")); }

std::string JsonObject::text() const { return fmt::format("{{\n  {}\n}}\n", fmt::join(members_, ",\n  ")); }

}  // namespace kreco::apps
