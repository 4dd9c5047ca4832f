#include "config/reader.h"

#include <algorithm>
#include <set>

namespace respite::config {

void Reader::file(std::string_view name, std::string& field) {
  value(name, field, forms::kText);
  if (!field.empty() && !field.starts_with('/')) field = folder_ + field;
}

const Node* Reader::find(std::string_view name) {
  known_names_.push_back(name);
  const auto found = std::ranges::find(map_.children, name, &Node::name);
  return found == map_.children.end() ? nullptr : &*found;
}

bool Reader::expect(const Node& node, const std::string& path, Node::Kind kind) {
  report_.note_given(path, node.origin);
  if (node.kind == kind) return true;
  if (node.kind == Node::Kind::kEmpty) {
    report_.add(path, "has no value");
  } else if (kind == Node::Kind::kScalar) {
    report_.add(path, "must be a single value; put quotes around text that starts with { or [");
  } else if (kind == Node::Kind::kList) {
    report_.add(path, "must be a list, with a dash before each entry");
  } else {
    report_.add(path, "must hold settings, each written as name: value");
  }
  return false;
}

void Reader::report_unread_entries() {
  std::string known;
  for (const std::string_view name : known_names_) known.append(known.empty() ? "" : ", ").append(name);

  std::set<std::string_view> seen;
  for (const Node& entry : map_.children) {
    if (!std::ranges::contains(known_names_, entry.name)) {
      // A URL that YAML has split at a comma or a colon turns up as a name, password and all.
      const bool is_shown = !entry.name.empty() && entry.name.find_first_of("@/") == std::string::npos;
      report_.add_at(entry.origin, path_of(is_shown ? entry.name : "..."),
                     "is not a setting; these are: " + known);
    } else if (!seen.insert(entry.name).second) {
      report_.add_at(entry.origin, path_of(entry.name), "is set twice");
    }
  }
}

std::string Reader::path_of(std::string_view name) const {
  return (path_.empty() ? "" : path_ + ".").append(name);
}

}  // namespace respite::config
