#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "coalesce/types.h"

namespace respite::coalesce {

struct Key;
class Read;

// One key that a read did not find, or found due for a refresh.
struct Want {
  enum class State : uint8_t {
    kPending,
    kPresent,  // Redis has the key after all.
    kMiss,     // The client is to get a miss, which has been counted.
    kRefused,  // By `recompute_rate`.
    kGiven,    // A fill that Redis could not take brought `value`.
  };

  Read* read = nullptr;
  Key* key = nullptr;
  State state = State::kPending;
  bool refresh = false;
  // Pending because another reader is recomputing.
  bool blocked = false;
  bool leased = false;
  std::string value;
  std::list<Want*>::iterator place;
};

// One client's read of `caches` keys, from its first nil until it is answered. Its owner derives from it.
class Read {
 public:
  // Null for a key that the read found.
  [[nodiscard]] const Want* want(std::string_view key) const {
    const auto found = wants_.find(key);
    return found == wants_.end() ? nullptr : &found->second;
  }
  // Once decided: whether to send the read to Redis again, rather than answer it.
  [[nodiscard]] bool must_read_again() const { return read_again_; }
  [[nodiscard]] bool is_sealed() const { return sealed_; }
  [[nodiscard]] bool is_hurried() const { return cut_off_ != kNever; }

  ClientId client = 0;
  // It reads fields of a hash, so a nil does not mean that the key is absent.
  bool of_hash = false;
  // Its nils stand for a Redis that cannot be reached.
  bool in_outage = false;

 protected:
  ~Read() = default;

  // Makes a finished read new again.
  void reset(ClientId new_client, bool new_of_hash) {
    client = new_client;
    of_hash = new_of_hash;
    in_outage = urgent_ = sealed_ = false;
    rounds_ = 0;
    deadline_ = cut_off_ = kNever;
    turn_ = Time::min();
  }

  // It has begun to wait for another client, or for its turn. Must not call Leases.
  virtual void on_held() = 0;

 private:
  friend class Leases;

  std::map<std::string, Want, std::less<>> wants_;
  size_t pending_ = 0;
  size_t blocked_ = 0;
  int rounds_ = 0;
  bool undecided_ = false;
  bool read_again_ = false;
  bool held_ = false;
  bool urgent_ = false;
  bool sealed_ = false;
  // When `wait` is over, and the earlier end of a hold that other replies are stuck behind.
  Time deadline_ = kNever;
  Time cut_off_ = kNever;
  Time turn_ = Time::min();
  std::optional<std::multimap<Time, Read*>::iterator> timer_;
};

}  // namespace respite::coalesce
