#include "config/tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

namespace respite::config {
namespace {

constexpr size_t kMaxDepth = 16;
// Aliases of aliases can make a small file enormous.
constexpr size_t kMaxTreeBytes = size_t{16} << 20;

constexpr const char* kQuoteHint = "; put quotes around a value that starts with one of * { [ ! & % @";
constexpr const char* kLayoutHint =
    "; here and on the line above, indent with spaces, not tabs, and put a plain space after each colon";

// Builds Nodes from the parser's events. yaml-cpp's own nodes would hide duplicate keys and allow cycles.
// The parser stops only for an exception, so that is how this one refuses.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const std::string& file, int last_line) : file_(file), last_line_(last_line) {}

  Node take_root() { return std::move(root_); }
  [[nodiscard]] std::string origin(const YAML::Mark& mark) const {
    return file_ + ":" + std::to_string(std::clamp(mark.line + 1, 1, last_line_));
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > 2) refuse_second_document(mark);
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (documents_ == 1) add(make(mark, Node::Kind::kEmpty), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (tag != "?" && tag != "!" && tag != "tag:yaml.org,2002:str") {
      throw YAML::ParserException(mark, std::string("tags are not supported") + kQuoteHint);
    }
    Node node = make(mark, Node::Kind::kScalar);
    node.text = text;
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw YAML::ParserException(mark, "an alias cannot be inside its own anchor");
    charge(mark, bytes_of(found->second));
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(mark, Node::Kind::kList, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(mark, Node::Kind::kMap, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> key;
  };

  [[noreturn]] static void refuse_second_document(const YAML::Mark& mark) {
    throw YAML::ParserException(mark, std::string("the settings must be one YAML document") + kLayoutHint);
  }

  static size_t bytes_of(const Node& node) {
    size_t bytes = sizeof(Node) + node.name.size() + node.origin.size() + node.text.size();
    for (const Node& child : node.children) bytes += bytes_of(child);
    return bytes;
  }

  void charge(const YAML::Mark& mark, size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > kMaxTreeBytes) throw YAML::ParserException(mark, "there are too many values");
  }

  Node make(const YAML::Mark& mark, Node::Kind kind) {
    if (documents_ > 1) refuse_second_document(mark);
    Node node{.kind = kind, .origin = origin(mark)};
    charge(mark, bytes_of(node));
    return node;
  }

  void open(const YAML::Mark& mark, Node::Kind kind, YAML::anchor_t anchor) {
    if (open_.size() == kMaxDepth) throw YAML::ParserException(mark, "this is nested too deeply");
    open_.push_back({make(mark, kind), anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    add(std::move(closed.node), closed.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == Node::Kind::kMap) {
      if (!parent.key) {
        parent.key = std::move(node);
        return;
      }
      // The key's line is the one to report: an empty value's mark is on the next line.
      node.name = std::move(parent.key->text);
      node.origin = std::move(parent.key->origin);
      parent.key.reset();
    }
    parent.node.children.push_back(std::move(node));
  }

  const std::string& file_;
  int last_line_;
  int documents_ = 0;  // a second one may be empty, as after a closing ---
  size_t bytes_ = 0;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
};

// yaml-cpp's message, with the usual reason for it.
std::string explain(const std::string& message) {
  namespace messages = YAML::ErrorMsg;
  if (message == messages::EOF_IN_SCALAR) return "a quote is never closed";
  if (message.starts_with(messages::INVALID_ESCAPE)) return message + "; backslashes need 'single quotes'";
  if (message.starts_with(messages::UNKNOWN_ANCHOR) || message == messages::ALIAS_NOT_FOUND ||
      message == messages::UNKNOWN_TOKEN) {
    return message + kQuoteHint;
  }
  const bool is_layout = message == messages::MAP_VALUE || message == messages::END_OF_MAP ||
                         message == messages::BLOCK_ENTRY || message == messages::END_OF_SEQ;
  // An unquoted [::1]:6380 gives these too.
  return is_layout ? message + kQuoteHint + kLayoutHint : message;
}

// YAML ends a line at a lone carriage return too; yaml-cpp does not.
std::string with_newlines(std::string_view yaml) {
  std::string text(yaml);
  text += text.ends_with('\n') ? "" : "\n";
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

}  // namespace

std::expected<Node, std::string> parse_yaml(std::string_view yaml, const std::string& file) {
  // yaml-cpp takes the byte 4 for the end of the file.
  if (yaml.find_first_of(std::string_view("\0\4", 2)) != std::string_view::npos) {
    return std::unexpected(file + ": this is not a UTF-8 text file");
  }
  const std::string text = with_newlines(yaml);
  TreeBuilder builder(file, static_cast<int>(std::ranges::count(text, '\n')));

  // yaml-cpp overlooks an unclosed quote when the file ends in a newline, so end it in a comment.
  std::istringstream stream(text + "#");
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    return std::unexpected(builder.origin(error.mark) + ": " + explain(error.msg));
  }
  return builder.take_root();
}

}  // namespace respite::config
