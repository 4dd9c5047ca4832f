#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace respite::config {

// Collects what is wrong with the settings. A path names one setting, as in "caches[0].daily.zone".
class Report {
 public:
  // `file` is blamed for a setting that is missing. It may be empty.
  explicit Report(std::string file) : file_(std::move(file)) {}

  void note_given(const std::string& path, const std::string& origin) { origins_[path] = origin; }
  [[nodiscard]] bool is_given(const std::string& path) const { return origins_.contains(path); }
  // Whether this setting, or one that holds it, has an error, and so may lack the value that was meant.
  [[nodiscard]] bool has_failed(const std::string& path) const;

  // Does nothing for a setting that has failed already, since one mistake should give one error.
  void add(const std::string& path, const std::string& cause);
  void add_at(const std::string& origin, const std::string& path, const std::string& cause);

  // In the order of the file's lines.
  [[nodiscard]] std::vector<std::string> errors() const;

 private:
  std::string file_;
  std::map<std::string, std::string> origins_;
  std::set<std::string> failed_;
  std::multimap<size_t, std::string> errors_by_line_;
};

// The path of a list's item.
inline std::string item_path(const std::string& list, size_t index) {
  return list + "[" + std::to_string(index) + "]";
}

}  // namespace respite::config
