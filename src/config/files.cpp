#include "config/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <format>
#include <memory>

namespace respite::config {
namespace {

constexpr size_t kMaxPasswordBytes = 16 * 1024;

FileText unreadable(const std::string& path, const std::string& cause) {
  return std::unexpected(std::format("cannot read {}: {}", path, cause));
}

}  // namespace

FileText read_file(const std::string& path, size_t max_bytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return unreadable(path, std::strerror(errno));

  std::string text;
  std::array<char, 4096> chunk;
  while (const size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    text.append(chunk.data(), size);
    if (text.size() > max_bytes) {
      return unreadable(path, std::format("it is larger than {}KiB", max_bytes / 1024));
    }
  }
  if (std::ferror(file.get()) != 0) return unreadable(path, std::strerror(errno));
  return text;
}

FileText read_password_file(const std::string& path) {
  FileText file = read_file(path, kMaxPasswordBytes);
  if (!file) return file;
  if (file->starts_with("\xEF\xBB\xBF")) file->erase(0, 3);
  file->erase(file->find_last_not_of("\r\n") + 1);
  if (file->empty()) return std::unexpected(path + " holds no password");
  return file;
}

}  // namespace respite::config
