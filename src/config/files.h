#pragma once

#include <cstddef>
#include <string>

namespace respite::config {

// `error` is empty, or names the file and the cause. It never quotes the contents.
struct FileText {
  std::string text;
  std::string error;

  bool operator==(const FileText&) const = default;
};

FileText read_file(const std::string& path, size_t max_bytes);

// The password without the line ending that editors and `echo` add. An empty one is an error.
FileText read_password_file(const std::string& path);

}  // namespace respite::config
