#pragma once

#include <list>
#include <string_view>

#include "cache/cache_read.h"
#include "cache/shared.h"

namespace respite::cache {

// Owns the reads of `caches` keys, and keeps each client's list of them.
class Reads {
 public:
  explicit Reads(Shared& shared) : shared_(shared) {}

  void start(Client& client, Slot slot, const command::Request& sent, const command::Request& request);
  // For the read itself: answers its client, and ends its life.
  void complete(CacheRead& read, std::string_view frame);

  // The reply in `slot`, about `key` if that is in a cache, has to wait for the client's earlier ones.
  static void note_reply(const Client& client, Slot slot, std::string_view key);

 private:
  Shared& shared_;
  std::list<CacheRead> active_;
  std::list<CacheRead> idle_;
  std::list<CacheRead*> spare_links_;
};

}  // namespace respite::cache
