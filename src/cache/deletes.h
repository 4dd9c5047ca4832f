#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "cache/records.h"
#include "cache/wire.h"
#include "mirror/mirror.h"
#include "naming/resolver.h"
#include "net/timer.h"

namespace respite::cache {

// The deletes that Respite sends on its own account. One that Redis does not answer is sent again.
class Deletes {
 public:
  // For each of the two kinds.
  static constexpr size_t kMostBytes = size_t{4} << 20;

  Deletes(net::Loop& loop, Wire wire, const Records& records, mirror::Mirror& mirror,
          naming::Resolver& resolver);

  // `delete_again_after`. When too many are waiting, the earliest go early.
  void repeat(int db, std::string_view key, config::Duration delay);
  // For a fill that Redis never got, and whose key may therefore hold an older value. False if there are too
  // many.
  [[nodiscard]] bool owe(int db, std::string_view key);

  void send_owed();
  // Call before sending a command: a key's owed delete has to be ahead of it.
  void send_owed(const command::Request& request);
  void drain();
  [[nodiscard]] bool is_idle() const { return unanswered_ == 0 && !awaits_versions_; }

 private:
  using Name = std::pair<int, std::string>;

  void send_repeats();
  void send_owed_of_known_version();
  void send_first(const Name& name);
  void send(const Name& name, resp::Protocol protocol);

  net::Loop& loop_;
  Wire wire_;
  const Records& records_;
  mirror::Mirror& mirror_;
  naming::Resolver& resolver_;

  std::multimap<net::Clock::time_point, Name> repeats_;
  size_t repeat_bytes_ = 0;
  net::Timer repeat_timer_;
  // Without their versions, since during an outage a version is only a guess.
  std::set<Name> owed_;
  bool awaits_versions_ = false;
  size_t owed_bytes_ = 0;
  net::Timer retry_timer_;
  size_t unanswered_ = 0;
  bool draining_ = false;
};

}  // namespace respite::cache
