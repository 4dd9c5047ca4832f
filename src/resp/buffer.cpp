#include "resp/buffer.h"

#include <malloc.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <vector>

namespace respite::resp {
namespace {

constexpr size_t kSmallestBlock = 256;
constexpr size_t kLargestPooledBlock = size_t{4} << 20;
// Below this, moving a few bytes to a smaller block costs more than the memory is worth.
constexpr size_t kWorthTrimming = 4096;
constexpr size_t kShrinksPerTrim = 10;

// Spare blocks of one power-of-two size. The newest is reused first, while it is still in the CPU's cache.
struct Shelf {
  std::vector<char*> blocks;
  size_t never_taken = 0;  // How many have stayed here since the last shrink.

  ~Shelf() {
    for (char* block : blocks) std::free(block);
  }
};

struct Pool {
  std::array<Shelf, std::bit_width(kLargestPooledBlock) + 1> shelves;
  size_t in_use = 0;
  size_t spare = 0;
  size_t limit = SIZE_MAX;
  size_t freed = 0;  // And perhaps still resident.
  size_t shrinks = 0;
};

thread_local Pool pool;

size_t block_size_for(size_t bytes) {
  return bytes <= kLargestPooledBlock ? std::bit_ceil(std::max(bytes, kSmallestBlock)) : bytes;
}

// `old` may be null. The largest blocks are remapped, not copied.
char* allocate(char* old, size_t size) {
  const size_t idle = pool.spare + pool.freed;
  if (pool.in_use + idle > pool.limit && idle > pool.limit / 16) {
    for (Shelf& shelf : pool.shelves) shelf.never_taken = shelf.blocks.size();
    Buffer::shrink_pool();
  }
  void* block = std::realloc(old, size);
  if (block == nullptr) throw std::bad_alloc();
  return static_cast<char*>(block);
}

char* take_block(size_t size) {
  pool.in_use += size;
  if (size > kLargestPooledBlock) return allocate(nullptr, size);
  Shelf& shelf = pool.shelves[std::bit_width(size)];
  if (shelf.blocks.empty()) return allocate(nullptr, size);
  pool.spare -= size;
  char* block = shelf.blocks.back();
  shelf.blocks.pop_back();
  shelf.never_taken = std::min(shelf.never_taken, shelf.blocks.size());
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  return block;
}

}  // namespace

void Buffer::give_back() {
  const size_t size = capacity();
  pool.in_use -= size;
  if (size > kLargestPooledBlock) {
    pool.freed += size;
    std::free(storage_);
  } else {
    ASAN_POISON_MEMORY_REGION(storage_, size);
    pool.spare += size;
    pool.shelves[std::bit_width(size)].blocks.push_back(storage_);
  }
  storage_ = begin_ = end_ = limit_ = nullptr;
}

void Buffer::make_room(size_t bytes) {
  const size_t kept = size();
  // Sliding back is paid for by the bytes consumed, and growing by the bytes appended.
  const auto consumed = static_cast<size_t>(begin_ - storage_);
  if (kept + bytes <= capacity() && kept <= consumed) {
    std::memcpy(storage_, begin_, kept);
    begin_ = storage_;
    end_ = storage_ + kept;
  } else if (capacity() > kLargestPooledBlock && kept > consumed) {
    extend_by(std::max(bytes, kept / 8));
  } else {
    move_to_storage_of(kept + std::max(bytes, kept / 2));
  }
}

void Buffer::extend_by(size_t bytes) {
  const auto consumed = static_cast<size_t>(begin_ - storage_);
  const size_t kept = size();
  const size_t extended = capacity() + bytes;
  pool.in_use += bytes;
  // In case it moves within the heap.
  pool.freed += capacity();
  storage_ = allocate(storage_, extended);
  begin_ = storage_ + consumed;
  end_ = begin_ + kept;
  limit_ = storage_ + extended;
}

void Buffer::move_to_storage_of(size_t bytes) {
  Buffer moved;
  const size_t size = block_size_for(bytes);
  moved.storage_ = moved.begin_ = moved.end_ = take_block(size);
  moved.limit_ = moved.storage_ + size;
  if (!empty()) std::memcpy(moved.storage_, begin_, this->size());
  moved.commit(this->size());
  swap(moved);
}

void Buffer::trim() {
  if (empty()) {
    release();
  } else if (capacity() >= kWorthTrimming && size() < capacity() / 8) {
    move_to_storage_of(size());
  }
}

size_t Buffer::bytes_in_use() { return pool.in_use; }

void Buffer::limit_pool(size_t bytes) { pool.limit = bytes; }

void Buffer::shrink_pool() {
  for (size_t width = 1; width < pool.shelves.size(); ++width) {
    Shelf& shelf = pool.shelves[width];
    const auto unneeded = shelf.blocks.begin() + static_cast<ptrdiff_t>(shelf.never_taken);
    std::for_each(shelf.blocks.begin(), unneeded, [](char* block) { std::free(block); });
    shelf.blocks.erase(shelf.blocks.begin(), unneeded);
    pool.spare -= shelf.never_taken << (width - 1);
    pool.freed += shelf.never_taken << (width - 1);
    shelf.never_taken = shelf.blocks.size();
  }
  // The allocator keeps freed pages that lie between live ones until it is asked. Others free memory too.
  if (++pool.shrinks % kShrinksPerTrim == 0 || pool.freed >= kLargestPooledBlock / 4) {
    malloc_trim(0);
    pool.freed = 0;
  }
}

}  // namespace respite::resp
