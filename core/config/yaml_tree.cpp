#include "kreco/core/config/yaml_tree.hpp"

#include <sstream>

#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

namespace kreco::io {

YamlTree::YamlTree(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  while (parser.HandleNextDocument(*this)) {
  }
}

void YamlTree::OnDocumentStart(const YAML::Mark& mark) {
  if (mark.pos == document_start_) throw YAML::ParserException(mark, "a character is out of place");
  document_start_ = mark.pos;
}

void YamlTree::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) { add({YamlNode::Kind::nothing, mark}, anchor); }

void YamlTree::OnAlias(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) {
  // The parser refuses an alias before its anchor, so a list or a map is open.
  open_.back()->children.push_back(anchors_.at(anchor));
}

void YamlTree::OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                        const std::string& text) {
  add({YamlNode::Kind::scalar, mark, text}, anchor);
}

void YamlTree::OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                               YAML::EmitterStyle::value /*style*/) {
  open_.push_back(&add({YamlNode::Kind::list, mark}, anchor));
}

void YamlTree::OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                          YAML::EmitterStyle::value /*style*/) {
  open_.push_back(&add({YamlNode::Kind::map, mark}, anchor));
}

YamlNode& YamlTree::add(YamlNode node, YAML::anchor_t anchor) {
  YamlNode& added = nodes_.emplace_back(std::move(node));
  if (anchor != YAML::NullAnchor) anchors_[anchor] = &added;
  if (!open_.empty()) {
    open_.back()->children.push_back(&added);
  } else if (added.kind != YamlNode::Kind::nothing) {
    if (root_->kind != YamlNode::Kind::nothing)
      throw YAML::ParserException(added.mark, "a second YAML document begins");
    root_ = &added;
  }
  return added;
}

}  // namespace kreco::io
