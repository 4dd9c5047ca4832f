#include "config/load.h"

#include <algorithm>

#include "config/reader.h"
#include "config/rules.h"

namespace respite::config {
namespace {

constexpr size_t kMaxFileBytes = kMiB;

Node& find_or_add(Node& map, const std::string& name, Node::Kind kind, const std::string& origin) {
  const auto found = std::ranges::find(map.children, name, &Node::name);
  if (found != map.children.end()) return *found;
  return map.children.emplace_back(Node{.kind = kind, .name = name, .origin = origin});
}

// The file's entries stay, and win, so that a flag never takes a cache's settings away.
void add_caches(Node& root, const Override& patterns) {
  Node& caches = find_or_add(root, "caches", Node::Kind::kList, patterns.origin);
  for (const std::string& pattern : patterns.values) {
    const auto is_this_match = [&](const Node& entry) {
      return entry.name == "match" && entry.text == pattern;
    };
    const auto has_it = [&](const Node& cache) { return std::ranges::any_of(cache.children, is_this_match); };
    if (std::ranges::any_of(caches.children, has_it)) continue;
    Node& cache = caches.children.emplace_back(Node{.kind = Node::Kind::kMap, .origin = patterns.origin});
    find_or_add(cache, "match", Node::Kind::kScalar, patterns.origin).text = pattern;
  }
}

void replace_setting(Node& root, const Override& change) {
  Node* node = &root;
  for (const std::string& name : split(change.setting, '.')) {
    node = &find_or_add(*node, name, Node::Kind::kMap, change.origin);
  }
  Node replacement{.kind = Node::Kind::kList, .name = node->name, .origin = change.origin};
  for (const std::string& text : change.values) {
    replacement.children.push_back({Node::Kind::kScalar, node->name, change.origin, text});
  }
  *node = change.values.size() == 1 ? replacement.children[0] : replacement;
}

void inherit_defaults(Settings& settings, const Report& report) {
  for (size_t index = 0; index < settings.caches.size(); ++index) {
    Cache& cache = settings.caches[index];
    if (cache.name.empty()) cache.name = cache.match;
    if (!report.is_given(item_path("caches", index) + ".wait")) cache.wait = settings.wait;
  }
}

}  // namespace

FileText read_source(const Source& source) {
  if (source.file == "")
    return std::unexpected("--config or RESPITE_CONFIG is empty, and should name a file");
  return source.file ? read_file(*source.file, kMaxFileBytes) : FileText{};
}

Loaded load(const Source& source) { return load(source, read_source(source)); }

Loaded load(const Source& source, const FileText& file) {
  if (!file) return {.errors = {printable(file.error())}};
  return parse(*file, source);
}

Loaded parse(std::string_view yaml, const Source& source) {
  const std::string file = source.file.value_or("");
  auto root = parse_yaml(yaml, file);
  if (!root) return {.errors = {printable(root.error())}};
  if (root->kind != Node::Kind::kMap && root->kind != Node::Kind::kEmpty) {
    return {.errors = {printable(root->origin + ": expected settings, each written as name: value")}};
  }
  for (const Override& change : source.overrides) {
    (change.setting == "caches" ? add_caches : replace_setting)(*root, change);
  }

  Settings settings;
  Report report(file);
  Reader::read(*root, settings, file.substr(0, file.rfind('/') + 1), report);
  inherit_defaults(settings, report);
  check_consistency(settings, report);
  if (!source.is_for_client) check_fit_to_serve(settings, report);
  return {std::move(settings), report.errors()};
}

}  // namespace respite::config
