#pragma once

#include <cstddef>
#include <expected>
#include <string>

namespace respite::config {

// The error names the file and the cause. It never quotes the contents.
using FileText = std::expected<std::string, std::string>;

FileText read_file(const std::string& path, size_t max_bytes);

// The password without the line ending that editors and `echo` add. An empty one is an error.
FileText read_password_file(const std::string& path);

}  // namespace respite::config
