#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/report.h"
#include "config/schema.h"
#include "config/tree.h"

namespace respite::config {

// The visitor of schema.h that fills fields from one YAML map. A field that the map lacks keeps its default.
class Reader {
 public:
  // Relative file names are taken from `folder`, which is empty or ends in a slash.
  static void read(const Node& root, Settings& settings, const std::string& folder, Report& report) {
    Reader(root, "", folder, report).fill(settings);
  }

  template <typename Field, typename T>
  void value(std::string_view name, Field& field, const Form<T>& form) {
    if (const Node* node = find(name)) read_value(*node, path_of(name), field, form);
  }

  // A single value counts as a list of one.
  template <typename T>
  void values(std::string_view name, std::vector<T>& fields, const Form<T>& form) {
    const Node* node = find(name);
    if (node == nullptr) return;
    report_.note_given(path_of(name), node->origin);
    const bool is_list = node->kind == Node::Kind::kList;
    const std::span<const Node> items = is_list ? node->children : std::span(node, 1);
    fields.assign(items.size(), {});
    for (size_t index = 0; index < items.size(); ++index) {
      read_value(items[index], is_list ? item_path(path_of(name), index) : path_of(name), fields[index],
                 form);
    }
  }

  void file(std::string_view name, std::string& field);

  template <typename T>
  void section(std::string_view name, T& fields) {
    if (const Node* node = find(name)) read_section(*node, path_of(name), fields);
  }
  template <typename T>
  void section(std::string_view name, std::optional<T>& fields) {
    if (const Node* node = find(name)) read_section(*node, path_of(name), fields.emplace());
  }

  template <typename T>
  void sections(std::string_view name, std::vector<T>& list) {
    const Node* node = find(name);
    if (node == nullptr || !expect(*node, path_of(name), Node::Kind::kList)) return;
    for (const Node& item : node->children) {
      const std::string path = item_path(path_of(name), list.size());
      read_section(item, path, list.emplace_back());
    }
  }

 private:
  Reader(const Node& map, std::string path, const std::string& folder, Report& report)
      : map_(map), path_(std::move(path)), folder_(folder), report_(report) {}

  template <typename T>
  void fill(T& fields) {
    visit(*this, fields);
    report_unread_entries();
  }

  template <typename T>
  void read_section(const Node& node, const std::string& path, T& fields) {
    if (expect(node, path, Node::Kind::kMap)) Reader(node, path, folder_, report_).fill(fields);
  }

  template <typename T>
  void read_value(const Node& node, const std::string& path, T& field, const Form<T>& form) {
    if (!expect(node, path, Node::Kind::kScalar)) return;
    const bool lacks_text = node.text.empty() && !form.may_be_empty;
    if (const Problem problem = lacks_text ? "has no value" : form.parse(node.text, field))
      report_.add(path, *problem);
  }
  template <typename T>
  void read_value(const Node& node, const std::string& path, std::optional<T>& field, const Form<T>& form) {
    read_value(node, path, field.emplace(), form);
  }

  const Node* find(std::string_view name);
  bool expect(const Node& node, const std::string& path, Node::Kind kind);
  void report_unread_entries();
  [[nodiscard]] std::string path_of(std::string_view name) const;

  const Node& map_;
  std::string path_;
  const std::string& folder_;
  Report& report_;
  std::vector<std::string_view> known_names_;
};

}  // namespace respite::config
