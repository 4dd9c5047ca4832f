#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

namespace respite::resp {

// A queue of bytes: append at the back, consume from the front. Its storage comes from a pool that all
// buffers of the thread share, so steady traffic allocates nothing and an idle connection holds nothing.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() { release(); }

  [[nodiscard]] std::string_view view() const { return {begin_, size()}; }
  [[nodiscard]] size_t size() const { return static_cast<size_t>(end_ - begin_); }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] size_t capacity() const { return static_cast<size_t>(limit_ - storage_); }

  // Returns the free space at the back, at least `bytes` of it. Write there, then `commit`.
  // Growing moves the contents, so earlier views go stale.
  std::span<char> prepare(size_t bytes) {
    if (static_cast<size_t>(limit_ - end_) < bytes) make_room(bytes);
    return {end_, limit_};
  }
  void commit(size_t bytes) { end_ += bytes; }

  void append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(prepare(bytes.size()).data(), bytes.data(), bytes.size());
    commit(bytes.size());
  }

  // Consumed bytes stay readable until the next `prepare`, `append`, `trim` or `release`.
  void consume(size_t bytes) {
    begin_ += bytes;
    if (begin_ == end_) clear();
  }
  void truncate(size_t bytes) { end_ = begin_ + bytes; }
  void clear() { begin_ = end_ = storage_; }

  // Empties the buffer and gives its storage back.
  void release() {
    if (storage_ != nullptr) give_back();
  }
  // Gives back storage that the contents no longer need: all of it when there are none.
  void trim();

  void swap(Buffer& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  // The storage that all live buffers hold, which `limits.buffers` bounds.
  static size_t bytes_in_use();
  // Pooled storage gives way when, with that in use, it would pass this.
  static void limit_pool(size_t bytes);
  // Frees pooled storage that nothing has needed since the last call. Call it about once a second.
  static void shrink_pool();

 private:
  void make_room(size_t bytes);
  void move_to_storage_of(size_t bytes);
  void extend_by(size_t bytes);
  void give_back();

  char* storage_ = nullptr;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace respite::resp
