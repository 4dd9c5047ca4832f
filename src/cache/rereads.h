#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cache/wire.h"

namespace respite::cache {

// Sends held reads to Redis again. Identical ones that wake together share one command, or a large value
// would cross the network once for each of its waiters.
class Rereads {
 public:
  explicit Rereads(Wire wire) : wire_(wire) {}

  // Runs `wake`, which must not send any client's next command: a shared read would be ahead of it.
  template <typename Wake>
  void together(Wake wake) {
    sharing_ = true;
    wake();
    sharing_ = false;
    if (!open_.empty()) open_ = Open();
  }

  // `sink` gets one reply, as from the router.
  void send(const command::Request& request, upstream::ReplySink& sink, uint64_t tag);

 private:
  using Readers = std::vector<std::pair<upstream::ReplySink*, uint64_t>>;
  using Open = std::unordered_map<std::string, std::shared_ptr<Readers>>;

  Wire wire_;
  bool sharing_ = false;
  Open open_;
};

}  // namespace respite::cache
