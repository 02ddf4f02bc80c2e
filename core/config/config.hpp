#pragma once

#include <span>
#include <variant>

#include "kreco/core/config/yaml_entries.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/launch_settings.hpp"

namespace kreco::io {

/// The user's settings, from a YAML file and from --set. Reading a key declares it, so that the keys which nothing has
/// read can be refused, and the values in force written out.
class Config {
 public:
  // Each overrides what came before it.
  void load(const std::filesystem::path& file);
  void load_text(const std::string& yaml, const std::string& source);
  void set(const std::string& assignment);
  /// The text of a flag that stands for a key, unless it is empty. It is not read as YAML.
  void set_flag(const std::string& key, const std::string& text);

  // Each leaves `value`, the default, alone unless the key is given, and throws a ParameterError for a wrong type.
  void read(const std::string& key, bool& value);
  void read(const std::string& key, int& value);
  void read(const std::string& key, std::uint64_t& value);
  void read(const std::string& key, float& value);
  void read(const std::string& key, std::vector<int>& values);
  void read(const std::string& key, std::span<float> values);
  void read(const std::string& key, std::variant<float, std::vector<float>>& number_or_list);
  void read(const std::string& key, std::string& text);
  /// One word counts as a list of one.
  void read(const std::string& key, std::vector<std::string>& words);
  // Paths are not recorded, since only the caller knows how much of them an output may tell.
  void read(const std::string& key, std::filesystem::path& path);
  void read(const std::string& key, std::vector<std::filesystem::path>& paths);

  /// `words` names the enumerators, in order.
  template <class Enum>
  void read(const std::string& key, Enum& value, const std::vector<std::string>& words) {
    value = static_cast<Enum>(read_word(key, static_cast<std::size_t>(value), words));
  }

  /// `auto` or a number. Unlike the others it is not recorded, since several keys may compete for one setting:
  /// the last one read wins, except that a file never overrides a flag.
  void read(const std::string& key, Setting& setting, int least);
  void record(const std::string& key, const std::string& text);
  void record(const std::string& key, const std::vector<std::string>& list);

  /// Refuses the first key that was given but never read, unless it lies in one of these sections.
  void refuse_unknown_keys(const std::vector<std::string>& foreign_sections) const;

  /// The keys that --set gave and nothing has read. A file may serve several commands, but a flag was meant for this
  /// one.
  [[nodiscard]] std::vector<std::string> unread_flags() const;

  /// The error, led by the file and line that gave its key.
  [[nodiscard]] ParameterError locate(const ParameterError& error) const;

  /// Every key that was given, read or not.
  [[nodiscard]] const YamlEntries& entries() const { return entries_; }

  /// Every value in force, as YAML that load() accepts.
  [[nodiscard]] std::string effective() const { return format_yaml(recorded_); }

 private:
  const YamlValue* given(const std::string& key, YamlValue::Kind kind);
  const YamlValue* given_list(const std::string& key);
  std::size_t read_word(const std::string& key, std::size_t chosen, const std::vector<std::string>& words);
  template <class T>
  void read_number(const std::string& key, T& value);
  template <class T>
  void record_list(const std::string& key, std::span<const T> values);
  [[nodiscard]] bool is_from_flag(const std::string& key) const;
  void merge(const YamlEntries& entries);

  YamlEntries entries_;
  std::vector<std::string> known_keys_;
  std::vector<std::pair<std::string, YamlValue>> recorded_;
};

}  // namespace kreco::io
