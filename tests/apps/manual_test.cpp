// The keys, defaults and columns in the algorithms' pages are those of the code.

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <catch2/catch_test_macros.hpp>

#include "kreco/apps/suite.hpp"
#include "kreco/clusters/stage/tables.hpp"
#include "kreco/core/machine.hpp"
#include "kreco/ecal/stage/tables.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Words = std::vector<std::string>;
using Names = std::set<std::string>;

/// Cuts at the separator, except in square brackets, and trims the pieces.
Words cut(const std::string& text, char separator) {
  Words pieces(1);
  int depth = 0;
  for (const char letter : text) {
    depth += static_cast<int>(letter == '[') - static_cast<int>(letter == ']');
    if (letter == separator && (separator != ',' || depth == 0)) {
      pieces.emplace_back();
    } else if (letter != ' ' || !pieces.back().empty()) {
      pieces.back() += letter;
    }
  }
  for (std::string& piece : pieces) piece.erase(piece.find_last_not_of(' ') + 1);
  return pieces;
}

/// What stands between backticks.
Words code_in(const std::string& text) {
  const Words pieces = cut(text, '`');
  Words code;
  for (std::size_t index = 1; index < pieces.size(); index += 2) code.push_back(pieces[index]);
  return code;
}

/// A row of a Markdown table.
struct ManualRow {
  std::string lead;  ///< the heading or sentence above the table
  std::string heading;
  Words header;
  Words cells;
};

std::vector<ManualRow> manual_rows(const std::string& app) {
  const Sandbox sandbox;
  sandbox.bring("docs", "docs");
  std::string text = sandbox.read("docs/" + app + ".md");
  if (app == "vertices") text += sandbox.read("docs/mixture.md");
  if (app == "dedx") text += sandbox.read("docs/polynomials.md");
  std::vector<ManualRow> rows;
  ManualRow row;
  for (const std::string& line : cut(text, '\n')) {
    if (line.starts_with('#')) row.heading = line;
    if (!line.starts_with('|')) {
      if (!line.empty()) row.lead = line;
      row.header.clear();
    } else if (row.header.empty()) {
      row.header = cut(line.substr(1), '|');
    } else if (!line.starts_with("|---")) {
      row.cells = cut(line.substr(1), '|');
      if (row.cells[0].empty() && !rows.empty()) row.cells[0] = rows.back().cells[0];
      rows.push_back(row);
    }
  }
  return rows;
}

/// Every value in force for an app and its simulation.
std::map<std::string, Words> values_in_force(const apps::Algorithm& app, const Words& assignments = {}) {
  io::Config config;
  for (const std::string& assignment : assignments) config.set(assignment);
  app.make_stage(config);
  app.make_simulator(config, 1);
  std::map<std::string, Words> values;
  for (const auto& [key, value] : io::parse_yaml(config.effective(), "effective")) {
    if (key.starts_with(app.name + ".") || key.starts_with("simulation." + app.name + ".")) values[key] = value.items;
  }
  return values;
}

/// A column of defaults in a table of keys.
struct DefaultColumn {
  std::size_t index;
  std::string section;
  Words preset{};
};

std::vector<DefaultColumn> default_columns(const ManualRow& row, const std::string& app) {
  const Words sections = code_in(row.header[0] == "key" ? row.heading : row.header[0]);
  REQUIRE(!sections.empty());
  if (sections[0] == "barrel:") return {{1, app + ".barrel."}, {2, app + ".endcap."}};
  const std::string section = sections[0].substr(0, sections[0].size() - 1) + ".";
  if (!row.header[1].starts_with("`preset")) return {{1, section}};
  return {{1, section}, {2, section, {section + "preset=ecal"}}};
}

/// Adds the row's keys to `documented`, and to `assignments` those of its defaults that are YAML and not prose.
void read_keys(const ManualRow& row, const DefaultColumn& column, Names& documented, Words& assignments) {
  const Words keys = code_in(row.cells[0]);
  std::string cell = row.cells[column.index];
  std::erase(cell, '`');
  const Words defaults = cut(cell, ',');
  const bool is_prose = defaults.size() != keys.size() || cell.find("...") != std::string::npos || cell == "CMS's";
  for (std::size_t index = 0; index < keys.size(); ++index) {
    documented.insert(column.section + keys[index]);
    if (!is_prose) assignments.push_back(column.section + keys[index] + "=" + defaults[index]);
  }
  if (!column.preset.empty()) documented.insert(column.section + "preset");
}

void check_keys(const apps::Algorithm& app) {
  Names documented;
  std::map<Words, Words> assignments_by_preset;
  for (const ManualRow& row : manual_rows(app.name)) {
    if (row.header[0] != "key" && !row.header[0].starts_with("key under")) continue;
    for (const DefaultColumn& column : default_columns(row, app.name)) {
      read_keys(row, column, documented, assignments_by_preset.try_emplace(column.preset, column.preset).first->second);
    }
  }
  for (const auto& [preset, assignments] : assignments_by_preset) {
    const auto stated = values_in_force(app, assignments);
    Names known;
    for (const auto& [key, value] : values_in_force(app, preset)) {
      CAPTURE(key);
      known.insert(key);
      CHECK(stated.at(key) == value);
    }
    CHECK(documented == known);
  }
}

/// The app's input, output and conditions, with all their optional parts.
std::vector<io::Schema> tables_of(const apps::Algorithm& app) {
  std::vector<io::Schema> tables = app.known_tables();
  io::Config config;
  config.set("simulation.dedx.vertices=[2, 2, 2, 2, 2]");
  std::vector<io::Table> conditions = app.make_simulator(config, 1)->conditions_tables();
  if (app.name == "ecal") {
    ecal::Conditions with_bias;
    with_bias.time_bias.resize(1);
    conditions = ecal::conditions_tables(with_bias);
  } else if (app.name == "clusters") {
    conditions.push_back(clusters::channels_table({{}, true, true}));
  }
  for (const io::Table& table : conditions) tables.push_back(table.schema());
  return tables;
}

/// By table. An array counts once, whether the page calls it `cov` or `cov_0` ... `cov_5`.
std::map<std::string, Names> documented_columns(const apps::Algorithm& app) {
  std::map<std::string, Names> tables;
  for (const ManualRow& row : manual_rows(app.name)) {
    const bool lists_one_table = row.header[0] == "column";
    if (!lists_one_table && row.header[1] != "columns") continue;
    const Words table = code_in(lists_one_table ? row.lead : row.cells[0]);
    if (table.empty()) continue;  // a link to another page
    const std::string& cell = row.cells[lists_one_table ? 0 : 1];
    for (std::string name : code_in(cell)) {
      const bool is_key_as_default = cell.find("(`" + name + "`)") != std::string::npos;
      const std::size_t last = name.find_last_not_of("0123456789");
      if (name[last] == '_') name.erase(last);
      if (!name.empty() && !is_key_as_default) tables[table[0]].insert(name);
    }
  }
  return tables;
}

void check_columns(const apps::Algorithm& app) {
  std::map<std::string, Names> known;
  for (const io::Schema& table : tables_of(app)) {
    for (const io::Field& field : table.fields) known[table.name].insert(field.name == "x_0" ? "x" : field.name);
  }
  std::map<std::string, Names> documented = documented_columns(app);
  CHECK(documented.size() == known.size());
  for (const auto& [table, columns] : known) {
    CAPTURE(table);
    CHECK(documented[table] == columns);
  }
}

TEST_CASE("The manual has every key, default, table and column, and no other", "[manual]") {
  const Runtime runtime({});  // a simulator may fit its conditions
  for (const apps::Algorithm& app : apps::suite()) {
    if (app.is_chain()) continue;
    CAPTURE(app.name);
    check_keys(app);
    check_columns(app);
  }
}

}  // namespace
}  // namespace kreco::testing
