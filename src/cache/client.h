#pragma once

#include <cstdint>
#include <list>
#include <string_view>

#include "coalesce/types.h"

namespace respite::cache {

class CacheRead;

// A command's place in its client's reply queue.
using Slot = uint64_t;

// Respite's own commands, such as a seed, have this id. They never answer a miss.
inline constexpr coalesce::ClientId kOwnClient = 0;

// One client connection, as this folder sees it. It lives until all its slots are answered.
class Client {
 public:
  explicit Client(coalesce::ClientId client_id) : id(client_id) {}

  virtual void answer(Slot slot, std::string_view frame) = 0;
  virtual void set_held(Slot slot, bool held) = 0;

  const coalesce::ClientId id;
  bool gone = false;
  // While there are any, no local copy can be trusted to show the client its own writes.
  uint32_t scripts_in_flight = 0;
  // Its unanswered reads of `caches` keys, in the order sent.
  std::list<CacheRead*> reads;

 protected:
  ~Client() = default;
};

}  // namespace respite::cache
