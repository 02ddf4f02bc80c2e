#include "kreco/core/config/config.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

namespace fs = std::filesystem;
using Kind = YamlValue::Kind;

template <class T>
T number(const std::string& key, const std::string& text) {
  const std::optional<T> value = parse_number<T>(text);
  if (value && std::isfinite(*value)) return *value;
  const std::string wanted = std::is_integral_v<T> ? describe_number<T>() : "a finite number";
  throw ParameterError(key, fmt::format("must be {}, not {}", wanted, quote(text)));
}

bool lies_in(const std::string& key, const std::string& section) { return key.starts_with(section + "."); }

std::string last_name(const std::string& key) { return key.substr(key.rfind('.') + 1); }

/// A key in the wrong section keeps its last name; any other is matched by spelling.
std::string suggestion(const std::string& key, const std::vector<std::string>& known_keys) {
  std::vector<std::string> namesakes;
  std::ranges::copy_if(known_keys, std::back_inserter(namesakes),
                       [&](const std::string& known) { return last_name(known) == last_name(key); });
  return nearest(key, namesakes.empty() ? known_keys : namesakes).value_or("none");
}

}  // namespace

void Config::load(const fs::path& file) {
  constexpr std::size_t largest = std::size_t{1} << 20;
  std::ifstream stream(file, std::ios::binary);
  std::string text(largest + 1, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) {
    throw InputError(file.string() + ": cannot read this configuration: " + std::generic_category().message(errno));
  }
  text.resize(stream.gcount());
  if (text.size() > largest) {
    throw InputError(file.string() + ": a configuration is YAML of at most 1 MiB (data goes after --input)");
  }
  // YAML ends a line at a lone carriage return too. yaml-cpp does not, so a comment would swallow the keys after it.
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n' && text[at + 1] != '\0') text[at] = '\n';
  }
  YamlEntries entries = parse_yaml(text, file.string());
  for (auto& [key, value] : entries) value.folder = file.parent_path();
  merge(entries);
}

void Config::load_text(const std::string& yaml, const std::string& source) { merge(parse_yaml(yaml, source)); }

void Config::set(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InputError("--set " + quote(assignment) + ": write KEY=VALUE, such as launch.batch_events=10");
  }
  const std::string key = assignment.substr(0, equals);
  merge(parse_yaml(assignment.substr(equals + 1), "--set " + printable(key), key));
}

void Config::set_flag(const std::string& key, const std::string& text) {
  if (!text.empty()) entries_[key] = {Kind::scalar, {text}, "--" + last_name(key)};
}

void Config::merge(const YamlEntries& entries) {
  for (const auto& [key, value] : entries) entries_[key] = value;
}

const YamlValue* Config::given(const std::string& key, Kind kind) {
  known_keys_.push_back(key);
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) return nullptr;
  if (entry->second.kind == kind) return &entry->second;
  if (entry->second.kind == Kind::nothing) throw ParameterError(key, "has no value");
  throw ParameterError(key,
                       kind == Kind::list ? "must be a list, in square brackets" : "must be one value, not a list");
}

void Config::record(const std::string& key, const std::string& text) {
  recorded_.emplace_back(key, YamlValue{Kind::scalar, {text}});
}

void Config::record(const std::string& key, const std::vector<std::string>& list) {
  recorded_.emplace_back(key, YamlValue{Kind::list, list});
}

template <class T>
void Config::record_list(const std::string& key, std::span<const T> values) {
  YamlValue& list = recorded_.emplace_back(key, YamlValue{Kind::list}).second;
  for (const T value : values) list.items.push_back(fmt::to_string(value));
}

void Config::read(const std::string& key, bool& value) {
  if (const YamlValue* entry = given(key, Kind::scalar)) {
    const std::string word = lower_case(entry->items[0]);
    value = word == "true" || word == "yes" || word == "on";
    if (!value && word != "false" && word != "no" && word != "off") {
      throw ParameterError(key, "must be true or false, not " + quote(entry->items[0]));
    }
  }
  record(key, fmt::to_string(value));
}

template <class T>
void Config::read_number(const std::string& key, T& value) {
  if (const YamlValue* entry = given(key, Kind::scalar)) value = number<T>(key, entry->items[0]);
  record(key, fmt::to_string(value));
}

void Config::read(const std::string& key, int& value) { read_number(key, value); }
void Config::read(const std::string& key, std::uint64_t& value) { read_number(key, value); }
void Config::read(const std::string& key, float& value) { read_number(key, value); }

void Config::read(const std::string& key, std::vector<int>& values) {
  if (const YamlValue* entry = given(key, Kind::list)) {
    values.clear();
    for (const std::string& item : entry->items) values.push_back(number<int>(key, item));
  }
  record_list<int>(key, values);
}

void Config::read(const std::string& key, std::span<float> values) {
  if (const YamlValue* entry = given(key, Kind::list)) {
    if (entry->items.size() != values.size()) {
      throw ParameterError(key, fmt::format("must list {} numbers, not {}", values.size(), entry->items.size()));
    }
    std::ranges::transform(entry->items, values.begin(),
                           [&](const std::string& item) { return number<float>(key, item); });
  }
  record_list<float>(key, values);
}

void Config::read(const std::string& key, std::variant<float, std::vector<float>>& number_or_list) {
  const bool is_list = entries_.contains(key) && entries_.at(key).kind == Kind::list;
  if (const YamlValue* entry = given(key, is_list ? Kind::list : Kind::scalar)) {
    std::vector<float> values(entry->items.size());
    std::ranges::transform(entry->items, values.begin(),
                           [&](const std::string& item) { return number<float>(key, item); });
    number_or_list = values;
    if (!is_list) number_or_list = values[0];
  }
  if (const auto* list = std::get_if<std::vector<float>>(&number_or_list)) {
    record_list<float>(key, *list);
  } else {
    record(key, fmt::to_string(std::get<float>(number_or_list)));
  }
}

void Config::read(const std::string& key, fs::path& path) {
  if (const YamlValue* entry = given(key, Kind::scalar)) {
    if (entry->items[0].empty()) throw ParameterError(key, "has no value");
    path = entry->folder / entry->items[0];
  }
}

const YamlValue* Config::given_list(const std::string& key) {
  return given(key, entries_.contains(key) && entries_.at(key).kind == Kind::list ? Kind::list : Kind::scalar);
}

void Config::read(const std::string& key, std::vector<fs::path>& paths) {
  const YamlValue* entry = given_list(key);
  if (entry == nullptr) return;
  paths.clear();
  for (const std::string& item : entry->items) {
    if (item.empty()) throw ParameterError(key, "has no value");
    paths.push_back(entry->folder / item);
  }
}

void Config::read(const std::string& key, std::string& text) {
  if (const YamlValue* entry = given(key, Kind::scalar)) text = entry->items[0];
  if (!text.empty()) record(key, text);
}

void Config::read(const std::string& key, std::vector<std::string>& words) {
  if (const YamlValue* entry = given_list(key)) {
    if (entry->items.empty()) throw ParameterError(key, "must list at least one name");
    words = entry->items;
  }
  if (!words.empty()) record(key, words);
}

void Config::read(const std::string& key, Setting& setting, int least) {
  const YamlValue* entry = given(key, Kind::scalar);
  if (entry == nullptr) return;
  const std::string& text = entry->items[0];
  const std::optional<int> value = parse_number<int>(text);
  if (value ? *value < least : text != "auto") {
    throw ParameterError(key, fmt::format("must be auto or a whole number of at least {}, not {}", least, quote(text)));
  }
  if (is_from_flag(key) || !is_from_flag(setting.key)) setting = {value, key};
}

std::size_t Config::read_word(const std::string& key, std::size_t chosen, const std::vector<std::string>& words) {
  if (const YamlValue* entry = given(key, Kind::scalar)) {
    chosen = std::ranges::find(words, in_any_case(entry->items[0], words)) - words.begin();
    if (chosen == words.size()) {
      throw ParameterError(key,
                           fmt::format("must be one of {}, not {}", fmt::join(words, ", "), quote(entry->items[0])));
    }
  }
  record(key, words[chosen]);
  return chosen;
}

void Config::refuse_unknown_keys(const std::vector<std::string>& foreign_sections) const {
  for (const auto& entry : entries_) {
    const std::string& key = entry.first;
    const auto is_or_holds_key = [&](const std::string& section) { return key == section || lies_in(key, section); };
    if (std::ranges::count(known_keys_, key) > 0 || std::ranges::any_of(foreign_sections, is_or_holds_key)) continue;
    const auto member =
        std::ranges::find_if(known_keys_, [&](const std::string& known) { return lies_in(known, key); });
    if (member == known_keys_.end()) {
      throw InputError(fmt::format("{}: unknown key {}. The nearest valid key is {}", entry.second.origin, quote(key),
                                   suggestion(key, known_keys_)));
    }
    if (entry.second.kind != Kind::nothing) {
      throw InputError(fmt::format("{}: {} is a section, with keys such as {}", entry.second.origin, key, *member));
    }
  }
}

std::vector<std::string> Config::unread_flags() const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : entries_) {
    const bool is_read = std::ranges::count(known_keys_, key) > 0;
    if (is_from_flag(key) && !is_read && value.kind != Kind::nothing) keys.push_back(key);
  }
  return keys;
}

bool Config::is_from_flag(const std::string& key) const {
  return entries_.contains(key) && entries_.at(key).origin.starts_with("--");
}

ParameterError Config::locate(const ParameterError& error) const {
  const bool is_in_file = entries_.contains(error.key()) && !is_from_flag(error.key());
  return is_in_file ? ParameterError(error.key(), error.complaint(), entries_.at(error.key()).origin) : error;
}

}  // namespace kreco::io
