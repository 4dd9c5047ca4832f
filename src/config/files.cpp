#include "config/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

namespace respite::config {
namespace {

constexpr size_t kMaxPasswordBytes = 16 * 1024;

FileText unreadable(const std::string& path, const std::string& cause) {
  return {.error = "cannot read " + path + ": " + cause};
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
      return unreadable(path, "it is larger than " + std::to_string(max_bytes / 1024) + "KiB");
    }
  }
  if (std::ferror(file.get()) != 0) return unreadable(path, std::strerror(errno));
  return {.text = std::move(text)};
}

FileText read_password_file(const std::string& path) {
  FileText file = read_file(path, kMaxPasswordBytes);
  if (!file.error.empty()) return file;
  if (file.text.starts_with("\xEF\xBB\xBF")) file.text.erase(0, 3);
  file.text.erase(file.text.find_last_not_of("\r\n") + 1);
  if (file.text.empty()) file.error = path + " holds no password";
  return file;
}

}  // namespace respite::config
