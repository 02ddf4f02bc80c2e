#include "kreco/core/io/output/folder_record.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/output/checksum.hpp"
#include "kreco/core/io/output/overwrite.hpp"

namespace kreco::io {

namespace fs = std::filesystem;

namespace {

/// The run of tables that are not listed, and of metadata that list none.
constexpr int unnumbered_run = 0;

std::string yaml_string(const std::string& text) {
  YAML::Emitter yaml;
  yaml << YAML::DoubleQuoted << text;
  return yaml.c_str();
}

bool is_yaml(const std::string& text) {
  try {
    YAML::Load(text);
    return true;
  } catch (const YAML::Exception&) {
    return false;
  }
}

std::string yaml_section(const std::string& key, const std::string& body) {
  std::string text = key + ":\n";
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) text += "  " + line + "\n";
  return text;
}

std::string configuration_section(const std::string& configuration) {
  const std::string nested = yaml_section("configuration", configuration);
  // A copied dataset may bring any text, which must not make the copy unreadable.
  return is_yaml(nested) ? nested : "configuration: " + yaml_string(configuration) + "\n";
}

std::string tables_section(const TableRecords& tables) {
  std::string lines;
  for (const auto& [name, table] : tables) {
    lines += fmt::format("{}: {{made_by: {}, run: {}, bytes: {}, xxh3: \"{}\"}}\n", yaml_string(name),
                         yaml_string(table.made_by), table.run, table.bytes, table.checksum);
  }
  return yaml_section("tables", lines);
}

bool holds_nothing(const Path& file) {
  std::error_code error;
  return !fs::exists(fs::symlink_status(file, error)) || fs::file_size(file, error) == 0;
}

}  // namespace

FolderRecord::FolderRecord(Path folder, Maker maker) : folder_(std::move(folder)), maker_(std::move(maker)) {
  const Path file = folder_ / csv_metadata_file;
  if (holds_nothing(file)) return;
  try {
    if (fs::is_regular_file(file)) read(file);
  } catch (const YAML::Exception&) {
    tables_.clear();
    runs_.clear();
  }
  if (runs_.empty() && !maker_.force) refuse_to_replace(file, "kreco did not write");
}

void FolderRecord::read(const Path& file) {
  YAML::Node root = YAML::LoadFile(file);
  const int version = std::as_const(root)["format_version"].as<int>();
  if (!maker_.force) check_format_version(folder_, version);
  for (const auto& entry : root["tables"]) {
    const YAML::Node table = entry.second;
    tables_[entry.first.as<std::string>()] = {table["made_by"].as<std::string>(), table["bytes"].as<std::uintmax_t>(),
                                              table["xxh3"].as<std::string>(), table["run"].as<int>()};
  }
  const auto add_run = [&](int number, const YAML::Node& node) {
    YAML::Node run;
    for (const char* key : {"program_version", "backend", "configuration"}) {
      if (node[key]) run[key] = node[key];
    }
    runs_[number] = {YAML::Dump(run), run["configuration"].IsMap()};
  };
  for (const auto& entry : root["earlier_runs"]) add_run(entry.first.as<int>(), entry.second);
  add_run(root["run"].as<int>(unnumbered_run), root);
  for (const char* key :
       {"format_version", "program_version", "backend", "made_by", "run", "tables", "earlier_runs", "configuration"}) {
    root.remove(key);
  }
  root.SetStyle(YAML::EmitterStyle::Block);
  if (root.size() > 0) other_keys_ = YAML::Dump(root) + "\n";
}

bool FolderRecord::is_unchanged(const std::string& table) const {
  const Path file = folder_ / csv_file_name(table);
  const TableRecord& record = tables_.at(table);
  std::error_code error;
  return fs::file_size(file, error) == record.bytes && checksum_of_file(file) == record.checksum;
}

void FolderRecord::require_replaceable(const std::string& table) const {
  const Path file = folder_ / csv_file_name(table);
  if (maker_.force || holds_nothing(file)) return;
  require_same_maker(file, tables_.contains(table) ? tables_.at(table).made_by : "", maker_.command);
  if (!is_unchanged(table)) refuse_to_replace(file, "was changed after it was made");
}

bool FolderRecord::belongs_to_another(const std::string& table) const {
  if (holds_nothing(folder_ / csv_file_name(table))) return false;
  return !tables_.contains(table) || tables_.at(table).made_by != maker_.command || !is_unchanged(table);
}

std::set<std::string> FolderRecord::stale_files(const TableRecords& written) const {
  // A run without a configuration copied its tables from the user, perhaps to gather a dataset table by table. Only a
  // run that replaces one of them is its successor.
  const auto is_superseded = [&](int run) {
    const auto is_replaced = [&](const auto& entry) {
      return entry.second.run == run && written.contains(entry.first);
    };
    return (runs_.contains(run) && runs_.at(run).is_repeatable) || std::ranges::any_of(tables_, is_replaced);
  };
  std::set<std::string> stale;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, absent)) {
    const std::string name = file.path().stem();
    const auto table = tables_.find(name);
    if (table == tables_.end() || file.path().filename() != csv_file_name(name) || file.is_symlink()) continue;
    if (table->second.made_by != maker_.command || written.contains(name)) continue;
    if (is_superseded(table->second.run) && is_unchanged(name)) stale.insert(csv_file_name(name));
  }
  return stale;
}

std::string FolderRecord::next_text(const Metadata& metadata, TableRecords written,
                                    const std::set<std::string>& stale_files) const {
  TableRecords tables;
  std::set<int> runs_with_tables;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, absent)) {
    const std::string name = file.path().stem();
    if (file.path().filename() != csv_file_name(name)) continue;
    if (written.contains(name) || stale_files.contains(csv_file_name(name))) continue;
    if (tables_.contains(name)) tables[name] = tables_.at(name);
    runs_with_tables.insert(tables_.contains(name) ? tables_.at(name).run : unnumbered_run);
  }
  std::string earlier_runs;
  int this_run = unnumbered_run + 1;
  for (const int run : runs_with_tables) {
    if (runs_.contains(run)) earlier_runs += yaml_section(std::to_string(run), runs_.at(run).yaml);
    if (run == this_run) ++this_run;
  }
  for (auto& [name, table] : written) table.run = this_run;
  tables.merge(written);

  return fmt::format("format_version: {}\nprogram_version: {}\nbackend: {}\nmade_by: {}\nrun: {}\n", format_version,
                     yaml_string(metadata.program_version), yaml_string(metadata.backend), yaml_string(maker_.command),
                     this_run) +
         tables_section(tables) + (earlier_runs.empty() ? "" : yaml_section("earlier_runs", earlier_runs)) +
         other_keys_ + configuration_section(metadata.configuration);
}

}  // namespace kreco::io
