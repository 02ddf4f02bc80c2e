#include "kreco/core/io/yaml_entries.hpp"

#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

class Flattener {
 public:
  YamlEntries entries;

  Flattener(std::string source, bool has_lines) : source_(std::move(source)), has_lines_(has_lines) {}

  [[nodiscard]] std::string origin(const YAML::Mark& mark) const {
    return has_lines_ && !mark.is_null() ? fmt::format("{}, line {}", source_, mark.line + 1) : source_;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
  void add(const std::string& key, const YAML::Node& node, const YAML::Mark& mark, int depth) {
    // Aliases can make a short text vast, or endless.
    constexpr int deepest = 16;
    constexpr std::size_t most_values = 100'000;
    values_ += 1 + node.size();
    if (depth > deepest || values_ > most_values) {
      throw InputError(fmt::format("{}: the YAML nests deeper than {} levels or has over {} values", origin(mark),
                                   deepest, most_values));
    }
    if (!node.IsMap() || node.size() == 0) {
      add_value(key, node, mark);
      return;
    }
    // What `<<` merges in comes first, so that the section's own keys override it.
    if (const YAML::Node merged = node["<<"]) add(key, merged, mark, depth + 1);
    std::set<std::string> names;
    for (const auto& member : node) {
      const std::string& name = member.first.Scalar();
      std::string inner = key.empty() ? key : key + ".";
      inner += name;
      if (!names.insert(name).second) {
        throw InputError(origin(member.first.Mark()) + ": " + quote(inner) + " is given twice");
      }
      if (name != "<<") add(inner, member.second, member.first.Mark(), depth + 1);
    }
  }

 private:
  void add_value(const std::string& key, const YAML::Node& node, const YAML::Mark& mark) {
    YamlValue value{.origin = origin(mark)};
    if (node.IsScalar()) {
      value.kind = YamlValue::Kind::scalar;
      value.items = {node.Scalar()};
    } else if (node.IsSequence()) {
      value.kind = YamlValue::Kind::list;
      for (const YAML::Node& item : node) value.items.push_back(item.IsScalar() ? item.Scalar() : "...");
    }
    if (!key.empty()) {
      entries[key] = std::move(value);
    } else if (value.kind != YamlValue::Kind::nothing) {
      throw InputError(value.origin + ": a configuration is made of sections, each a name followed by a colon");
    }
  }

  std::string source_;
  bool has_lines_;
  std::size_t values_ = 0;
};

}  // namespace

YamlEntries parse_yaml(const std::string& text, const std::string& source, const std::string& key) {
  Flattener flattener(source, key.empty());
  try {
    std::vector<YAML::Node> documents;
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (!document.IsNull()) documents.push_back(document);
    }
    if (documents.size() > 1) {
      throw InputError(flattener.origin(documents[1].Mark()) + ": a second YAML document begins");
    }
    const YAML::Node root = documents.empty() ? YAML::Node() : documents[0];
    flattener.add(key, root, root.Mark(), 0);
  } catch (const YAML::Exception& error) {
    throw InputError(flattener.origin(error.mark) + ": not valid YAML: " + error.msg);
  }
  return std::move(flattener.entries);
}

std::string format_yaml(const std::vector<std::pair<std::string, YamlValue>>& entries) {
  const YAML::Node root(YAML::NodeType::Map);  // a handle: its copies change what it holds
  for (const auto& [key, value] : entries) {
    YAML::Node node = root;
    std::istringstream names(key);
    for (std::string name; std::getline(names, name, '.');) node.reset(node[name]);
    if (value.kind == YamlValue::Kind::list) {
      node = value.items;
      node.SetStyle(YAML::EmitterStyle::Flow);
    } else {
      node = value.items.at(0);
    }
  }
  return YAML::Dump(root) + "\n";
}

}  // namespace kreco::io
