#include "kreco/core/config/yaml_entries.hpp"

#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

// Aliases can make a short text vast, or endless.
constexpr int deepest = 16;
constexpr std::size_t most_values = 100'000;
constexpr std::size_t most_expanded_bytes = std::size_t{16} << 20;

/// Follows a parser, and notes where each document begins.
class DocumentFinder : public YAML::EventHandler {
 public:
  std::vector<YAML::Mark> starts;

  void OnDocumentStart(const YAML::Mark& mark) override { starts.push_back(mark); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

/// At a stray comma yaml-cpp finds empty documents without end, and LoadAll would fill the memory with them.
std::vector<YAML::Node> load_documents(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  DocumentFinder finder;
  for (const auto& starts = finder.starts; parser.HandleNextDocument(finder);) {
    if (starts.size() > 1 && starts.back().pos == starts[starts.size() - 2].pos) {
      throw YAML::ParserException(starts.back(), "a character is out of place");
    }
  }
  std::vector<YAML::Node> documents;
  for (const YAML::Node& document : YAML::LoadAll(text)) {
    if (!document.IsNull()) documents.push_back(document);
  }
  return documents;
}

/// What an editor does not show may be what the parser trips over.
std::string invisible_cause(const std::string& text) {
  if (text.starts_with('\t') || text.find("\n\t") != std::string::npos) return ". Indent with spaces, not tabs";
  return text.find("\xC2\xA0") == std::string::npos ? "" : ". It has a no-break space; type a plain one";
}

class Flattener {
 public:
  YamlEntries entries;

  Flattener(std::string source, bool has_lines) : source_(std::move(source)), has_lines_(has_lines) {}

  [[nodiscard]] std::string origin(const YAML::Mark& mark) const {
    return has_lines_ && !mark.is_null() ? fmt::format("{}, line {}", source_, mark.line + 1) : source_;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
  void add(const std::string& key, const YAML::Node& node, const YAML::Mark& mark, int depth) {
    values_ += 1 + node.size();
    if (depth > deepest || values_ > most_values) refuse_size(mark);
    count_bytes(key, mark);
    if (!node.IsMap() || node.size() == 0) {
      add_value(key, node, mark);
      return;
    }
    // What `<<` merges in comes first, so that the section's own keys override it.
    if (const YAML::Node merged = node["<<"]) {
      // Of several, the first wins.
      for (std::size_t left = merged.IsSequence() ? merged.size() : 0; left > 0; --left)
        add(key, merged[left - 1], mark, depth + 1);
      if (!merged.IsSequence()) add(key, merged, mark, depth + 1);
    }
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

  void add_value(const std::string& key, const YAML::Node& node, const YAML::Mark& mark) {
    YamlValue value{.origin = origin(mark)};
    if (node.IsScalar()) {
      value.kind = YamlValue::Kind::scalar;
      value.items = {count_bytes(node.Scalar(), mark)};
    } else if (node.IsSequence()) {
      value.kind = YamlValue::Kind::list;
      for (const YAML::Node& item : node)
        value.items.push_back(item.IsScalar() ? count_bytes(item.Scalar(), mark) : "...");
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
    const std::vector<YAML::Node> documents = load_documents(text);
    if (documents.size() > 1) {
      throw InputError(flattener.origin(documents[1].Mark()) + ": a second YAML document begins");
    }
    const YAML::Node root = documents.empty() ? YAML::Node() : documents[0];
    flattener.add(key, root, root.Mark(), 0);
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
