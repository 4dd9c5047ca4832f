#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include "resp/writer.h"

namespace respite::dispatch {

// Copies of a few words, in storage that is kept for the next ones.
class PackedWords {
 public:
  void append(std::string_view word) {
    const size_t length = word.size();
    const size_t end = size_ + sizeof length + length;
    if (end > bytes_.size()) bytes_.resize(end);
    std::memcpy(&bytes_[size_], &length, sizeof length);
    resp::put_bytes(bytes_.data() + size_ + sizeof length, word);
    size_ = end;
  }

  // Replaces `words` with views that last until the next change.
  void unpack(std::vector<std::string_view>& words) const {
    words.clear();
    for (size_t at = 0, length = 0; at < size_; at += sizeof length + length) {
      std::memcpy(&length, &bytes_[at], sizeof length);
      words.emplace_back(bytes_.data() + at + sizeof length, length);
    }
  }

  void clear() {
    size_ = 0;
    if (bytes_.size() > kMostKept) bytes_ = std::vector<char>();
  }

 private:
  static constexpr size_t kMostKept = 4096;

  std::vector<char> bytes_;
  size_t size_ = 0;
};

}  // namespace respite::dispatch
