#include "cache/reads.h"

#include <algorithm>

namespace respite::cache {
namespace {

// A few small reads are kept for reuse, so that steady hits allocate nothing.
constexpr size_t kMostIdleReads = 1024;
constexpr size_t kMostIdleKeys = 4;
constexpr size_t kLongestIdleKey = 256;

}  // namespace

void Reads::start(Client& client, Slot slot, const command::Request& sent, const command::Request& request) {
  if (idle_.empty()) {
    idle_.emplace_back(shared_, *this);
    spare_links_.emplace_back();
  }
  CacheRead& read = idle_.front();
  read.place_in_owner_ = idle_.begin();
  active_.splice(active_.end(), idle_, read.place_in_owner_);
  read.place_in_client_ = spare_links_.begin();
  *read.place_in_client_ = &read;
  client.reads.splice(client.reads.end(), spare_links_, read.place_in_client_);
  read.start(client, slot, sent, request);
}

void Reads::complete(CacheRead& read, std::string_view frame) {
  Client& client = *read.client_;
  const Slot slot = read.slot_;
  note_reply(client, slot, read.keys_.front().info.real);
  const auto is_short = [](const auto& key) { return key.info.real.size() <= kLongestIdleKey; };
  if (idle_.size() < kMostIdleReads && read.keys_.size() <= kMostIdleKeys &&
      std::ranges::all_of(read.keys_, is_short)) {
    spare_links_.splice(spare_links_.begin(), client.reads, read.place_in_client_);
    idle_.splice(idle_.begin(), active_, read.place_in_owner_);
  } else {
    client.reads.erase(read.place_in_client_);
    active_.erase(read.place_in_owner_);
  }
  client.answer(slot, frame);
}

void Reads::note_reply(const Client& client, Slot slot, std::string_view key) {
  for (CacheRead* read : client.reads) {
    if (read->slot() >= slot) return;
    read->before_stuck_reply(key);
  }
}

}  // namespace respite::cache
