#pragma once

// A YAML text as a tree, from one pass of yaml-cpp's parser. The library's own loaders do not serve: Load drops a
// second document in silence, and at a stray comma LoadAll finds empty documents until the memory is full.

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

namespace kreco::io {

struct YamlNode {
  enum class Kind : std::uint8_t { nothing, scalar, list, map };

  Kind kind = Kind::nothing;
  YAML::Mark mark = YAML::Mark::null_mark();
  std::string text{};
  /// A list's items, or a map's keys and values in turn. Through an alias, a node may hold itself.
  std::vector<const YamlNode*> children{};
};

class YamlTree : private YAML::EventHandler {
 public:
  /// Throws a YAML::Exception if the text is not YAML, or has a second document that is not empty.
  explicit YamlTree(const std::string& text);
  YamlTree(const YamlTree&) = delete;
  YamlTree& operator=(const YamlTree&) = delete;

  [[nodiscard]] const YamlNode& root() const { return *root_; }

 private:
  void OnDocumentStart(const YAML::Mark& mark) override;
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override;
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override;
  void OnSequenceEnd() override { open_.pop_back(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override;
  void OnMapEnd() override { open_.pop_back(); }

  YamlNode& add(YamlNode node, YAML::anchor_t anchor);

  std::deque<YamlNode> nodes_{YamlNode{}};
  const YamlNode* root_ = &nodes_.front();
  std::vector<YamlNode*> open_;  ///< the lists and maps that the parser is inside
  std::map<YAML::anchor_t, const YamlNode*> anchors_;
  int document_start_ = -1;
};

}  // namespace kreco::io
