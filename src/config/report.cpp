#include "config/report.h"

#include "config/values.h"

namespace respite::config {
namespace {

std::string parent_of(const std::string& path) {
  const size_t end = path.find_last_of(".[");
  return end == std::string::npos ? "" : path.substr(0, end);
}

}  // namespace

bool Report::has_failed(const std::string& path) const {
  return !path.empty() && (failed_.contains(path) || has_failed(parent_of(path)));
}

void Report::add(const std::string& path, const std::string& cause) {
  if (has_failed(path)) return;
  std::string given = path;
  while (!given.empty() && !is_given(given)) given = parent_of(given);
  add_at(given.empty() ? file_ : origins_.at(given), path, cause);
}

void Report::add_at(const std::string& origin, const std::string& path, const std::string& cause) {
  failed_.insert(path);
  const size_t line = to_number(origin.substr(origin.rfind(':') + 1), 0, SIZE_MAX).value_or(0);
  errors_by_line_.emplace(line, printable((origin.empty() ? "" : origin + ": ") + path + ": " + cause));
}

std::vector<std::string> Report::errors() const {
  std::vector<std::string> errors;
  errors.reserve(errors_by_line_.size());
  for (const auto& [line, error] : errors_by_line_) errors.push_back(error);
  return errors;
}

}  // namespace respite::config
