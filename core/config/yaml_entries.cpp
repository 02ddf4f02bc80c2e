#include "kreco/core/config/yaml_entries.hpp"

#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "kreco/core/config/yaml_tree.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

// Limits on the expanded text: aliases can make a short one huge, or infinite.
constexpr int deepest = 16;
constexpr std::size_t most_values = 100'000;
constexpr std::size_t most_expanded_bytes = std::size_t{16} << 20;

/// A hint for a syntax error whose cause may be invisible in an editor.
std::string invisible_cause(const std::string& text) {
  if (text.starts_with('\t') || text.find("\n\t") != std::string::npos) return ". Indent with spaces, not tabs";
  return text.find("\xC2\xA0") == std::string::npos ? "" : ". It has a no-break space; type a plain one";
}

/// What a map's `<<` names. Of several the first wins, so it comes last.
std::vector<const YamlNode*> merged_into(const YamlNode& map) {
  for (std::size_t place = 0; place + 1 < map.children.size(); place += 2) {
    if (map.children[place]->text != "<<") continue;
    const YamlNode* const merged = map.children[place + 1];
    if (merged->kind != YamlNode::Kind::list) return {merged};
    return {merged->children.rbegin(), merged->children.rend()};
  }
  return {};
}

class Flattener {
 public:
  YamlEntries entries;

  Flattener(std::string source, bool has_lines) : source_(std::move(source)), has_lines_(has_lines) {}

  [[nodiscard]] std::string origin(const YAML::Mark& mark) const {
    return has_lines_ && !mark.is_null() ? fmt::format("{}, line {}", source_, mark.line + 1) : source_;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
  void add(const std::string& key, const YamlNode& node, const YAML::Mark& mark, int depth) {
    const std::vector<const YamlNode*>& children = node.children;
    const bool is_map = node.kind == YamlNode::Kind::map;
    values_ += 1 + children.size() / (is_map ? 2 : 1);
    if (depth > deepest || values_ > most_values) refuse_size(mark);
    count_bytes(key, mark);
    if (!is_map || children.empty()) {
      add_value(key, node, mark);
      return;
    }
    // What `<<` merges in comes first, so that the section's own keys override it.
    for (const YamlNode* const merged : merged_into(node)) add(key, *merged, mark, depth + 1);
    std::set<std::string> names;
    for (std::size_t place = 0; place + 1 < children.size(); place += 2) {
      const YamlNode& name = *children[place];
      std::string inner = key.empty() ? key : key + ".";
      inner += name.text;
      if (!names.insert(name.text).second)
        throw InputError(origin(name.mark) + ": " + quote(inner) + " is given twice");
      if (name.text != "<<") add(inner, *children[place + 1], name.mark, depth + 1);
    }
  }

  [[noreturn]] void refuse_size(const YAML::Mark& mark) const {
    throw InputError(
        fmt::format("{}: the YAML nests deeper than {} levels, or with its aliases has over {} values or {} MiB",
                    origin(mark), deepest, most_values, most_expanded_bytes >> 20));
  }

 private:
  std::string count_bytes(const std::string& text, const YAML::Mark& mark) {
    bytes_ += text.size();
    if (bytes_ > most_expanded_bytes) refuse_size(mark);
    return text;
  }

  void add_value(const std::string& key, const YamlNode& node, const YAML::Mark& mark) {
    YamlValue value{.origin = origin(mark)};
    if (node.kind == YamlNode::Kind::scalar) {
      value.kind = YamlValue::Kind::scalar;
      value.items = {count_bytes(node.text, mark)};
    } else if (node.kind == YamlNode::Kind::list) {
      value.kind = YamlValue::Kind::list;
      for (const YamlNode* const item : node.children) {
        value.items.push_back(item->kind == YamlNode::Kind::scalar ? count_bytes(item->text, mark) : "...");
      }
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
  std::size_t bytes_ = 0;
};

}  // namespace

YamlEntries parse_yaml(const std::string& text, const std::string& source, const std::string& key) {
  Flattener flattener(source, key.empty());
  try {
    const YamlTree tree(text);
    flattener.add(key, tree.root(), tree.root().mark, 0);
  } catch (const YAML::DeepRecursion& error) {
    flattener.refuse_size(error.mark);
  } catch (const YAML::Exception& error) {
    throw InputError(flattener.origin(error.mark) + ": not valid YAML: " + printable(error.msg) +
                     invisible_cause(text));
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
