#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "coalesce/types.h"

namespace respite::coalesce {

// One key's misses that no fill has answered yet. A fill does not say which miss it answers, and on a pool
// it may come over any connection, so after a delete all fills are suspect until no earlier miss can be open.
// A miss is given up on once `lease` has passed.
class Misses {
 public:
  void add(ClientId client, Time now, Duration lease);
  // Takes back the newest miss, which its reader never saw.
  void retract();
  // For an empty object: misses of which only the number and the latest time are known.
  void recall(uint32_t count, Time last);
  // Closes one miss, and returns the time of the earliest that this fill may be answering.
  Time answer(ClientId client, Time now);
  void expire(Time now, Duration lease);

  // The key was deleted after the misses so far.
  void outdate(Duration lease);
  [[nodiscard]] bool are_outdated(Time now) const { return now < outdated_until_; }

  [[nodiscard]] bool empty() const { return groups_.empty(); }
  [[nodiscard]] uint32_t count() const;
  // There must be one.
  [[nodiscard]] Time last() const { return groups_.back().last; }
  [[nodiscard]] bool include(ClientId client) const;
  [[nodiscard]] Time next_expiry(Duration lease) const {
    return empty() ? kNever : groups_.front().last + lease;
  }

 private:
  // Misses close in time share a group, which bounds the memory of a hot key that is never filled.
  struct Group {
    Time first;
    Time last;
    uint32_t count = 0;
  };
  struct Reader {
    ClientId client = 0;
    Time last_miss;
    // Its earliest miss since its last fill.
    std::optional<Time> open_since;
  };

  void forget_if_empty();

  std::vector<Group> groups_;
  std::vector<Reader> readers_;
  // A burst is the misses with no fill between them. Its recomputes overlap, and their fills are alike.
  Time burst_began_;
  bool burst_is_over_ = true;
  Time outdated_until_ = Time::min();
};

}  // namespace respite::coalesce
