#include "config/describe.h"

#include <boost/crc.hpp>

#include "config/schema.h"

namespace respite::config {
namespace {

// The visitor of schema.h that prints fields. It leaves out those that are not set.
class Printer {
 public:
  struct Entry {
    std::string name;
    std::string yaml;  // whole lines, or nothing
  };

  // One entry for every setting of T, in the schema's order.
  template <typename T>
  static std::vector<Entry> entries(T fields) {
    Printer printer;
    visit(printer, fields);
    return std::move(printer.entries_);
  }

  template <typename T>
  static std::string print(const T& fields) {
    std::string yaml;
    for (const Entry& entry : entries(fields)) yaml += entry.yaml;
    return yaml;
  }

  template <typename T>
  void value(const std::string& name, const T& field, const Form<T>& form) {
    const std::string text = form.format(field);
    add(name, text == quote("") && !form.may_be_empty ? "" : " " + text + "\n");
  }
  template <typename T>
  void value(const std::string& name, const std::optional<T>& field, const Form<T>& form) {
    field ? value(name, *field, form) : add(name, "");
  }

  template <typename T>
  void values(const std::string& name, const std::vector<T>& fields, const Form<T>& form) {
    std::string items;
    for (const T& field : fields) items += (items.empty() ? "" : ", ") + form.format(field);
    add(name, " [" + items + "]\n");
  }

  void file(const std::string& name, const std::string& field) { value(name, field, forms::kText); }

  template <typename T>
  void section(const std::string& name, const T& fields) {
    const std::string yaml = print(fields);
    add(name, yaml.empty() ? "" : "\n" + indent(yaml, "  "));
  }
  template <typename T>
  void section(const std::string& name, const std::optional<T>& fields) {
    fields ? section(name, *fields) : add(name, "");
  }

  template <typename T>
  void sections(const std::string& name, const std::vector<T>& list) {
    std::string yaml = list.empty() ? " []\n" : "\n";
    for (const T& fields : list) yaml += indent(print(fields), "    ").replace(2, 1, "-");
    add(name, yaml);
  }

 private:
  static std::string indent(const std::string& lines, std::string_view margin) {
    std::string indented;
    for (const std::string& line : split(lines, '\n')) {
      if (!line.empty()) indented.append(margin).append(line) += '\n';
    }
    return indented;
  }

  void add(const std::string& name, const std::string& after_colon) {
    entries_.push_back({name, after_colon.empty() ? "" : name + ":" + after_colon});
  }

  std::vector<Entry> entries_;
};

}  // namespace

std::string describe(const Settings& settings) { return Printer::print(settings); }

uint32_t fingerprint(const Settings& settings) {
  Settings shared = settings;
  shared.listen.clear();
  shared.admin = {};
  shared.log_level = {};
  const std::string yaml = describe(shared);
  boost::crc_32_type crc;
  crc.process_bytes(yaml.data(), yaml.size());
  return crc.checksum();
}

std::vector<std::string> differences(const Settings& before, const Settings& after) {
  const auto old_entries = Printer::entries(before);
  const auto new_entries = Printer::entries(after);
  std::vector<std::string> names;
  for (size_t index = 0; index < old_entries.size(); ++index) {
    const auto& [name, yaml] = new_entries[index];
    const bool differs_behind_mask =
        name == "upstream" && before.upstream.password != after.upstream.password;
    if (yaml != old_entries[index].yaml || differs_behind_mask) names.push_back(name);
  }
  return names;
}

}  // namespace respite::config
