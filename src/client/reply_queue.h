#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>
#include <vector>

#include "client/outbox.h"
#include "dispatch/caller.h"
#include "metrics/histogram.h"

namespace respite::client {

using dispatch::Slot;

// Puts one client's replies in the order of its commands, and says when it has enough in flight.
// Each command gets a slot from `open`. Slots are answered once each, in any order.
class ReplyQueue {
 public:
  using Time = std::chrono::steady_clock::time_point;

  ReplyQueue() = default;
  ReplyQueue(const ReplyQueue&) = delete;
  ReplyQueue& operator=(const ReplyQueue&) = delete;
  ~ReplyQueue() { slots_of_all -= ring_.size(); }

  // `duration`, if given, gets the time until the answer.
  Slot open(size_t request_size, metrics::Histogram* duration, Time now) {
    if (next_ - first_ == ring_.size()) grow();
    Entry& entry = at(next_);
    entry.duration = duration;
    entry.opened = now;
    entry.request_size = request_size;
    entry.state = State::kInFlight;
    ++in_flight_;
    request_bytes_ += request_size;
    return next_++;
  }

  // `already_sent` bytes of the frame went straight to the client, which needs `is_next`.
  void answer(Slot slot, std::string_view frame, Time now, size_t already_sent = 0);
  // A frame that answers no command. It never overtakes a reply that came before it.
  void push(std::string_view frame);
  void set_held(Slot slot, bool held);

  // Whether one more command may go upstream. The size of replies is not known beforehand, so the window
  // opens gradually, and narrows when recent ones were large.
  [[nodiscard]] bool has_room() const {
    if ((next_ - first_ == ring_.size() && !may_grow()) || early_bytes_ >= kMaxBytesInFlight) return false;
    return in_flight_ == 0 ||
           (in_flight_ < window_ && request_bytes_ + in_flight_ * recent_reply_size_ < kMaxBytesInFlight);
  }
  [[nodiscard]] bool all_answered() const { return first_ == next_; }
  [[nodiscard]] bool is_next(Slot slot) const { return slot == first_ && output_.empty(); }
  [[nodiscard]] bool is_last(Slot slot) const { return slot + 1 == next_; }

  // What is ready for the client. The caller consumes it.
  Outbox& output() { return output_; }
  [[nodiscard]] size_t buffered() const { return output_.size() + early_bytes_; }

  // Drops the replies that it holds and all later ones: nobody will read them.
  void discard();
  // Gives back the slots' memory, if none is open.
  void shrink();
  // Whether the queues together have all the slots that they may. Each then keeps to those that it has.
  static bool slots_are_scarce() { return slots_of_all >= kMaxSlotsOfAll; }

 private:
  static constexpr size_t kFirstWindow = 16;
  static constexpr size_t kMaxWindow = 512;
  static constexpr size_t kMaxBytesInFlight = size_t{4} << 20;
  // Slots pile up behind a held read.
  static constexpr size_t kMaxSlots = 4096;
  // A command in flight takes a few hundred bytes that are in no buffer.
  static constexpr size_t kMaxSlotsOfAll = 65536;
  static constexpr size_t kSlotsAlwaysGranted = 8;

  enum class State : uint8_t { kInFlight, kHeld, kAnswered };
  struct Entry {
    metrics::Histogram* duration = nullptr;
    Time opened;
    size_t request_size = 0;
    State state = State::kAnswered;
    Outbox early;  // A reply that came before its turn.
  };

  Entry& at(Slot slot) { return ring_[slot & (ring_.size() - 1)]; }
  [[nodiscard]] bool may_grow() const {
    return ring_.size() < (slots_are_scarce() ? kSlotsAlwaysGranted : kMaxSlots);
  }
  void grow();

  static inline size_t slots_of_all = 0;

  std::vector<Entry> ring_;
  Slot first_ = 0;
  Slot next_ = 0;
  size_t in_flight_ = 0;
  size_t request_bytes_ = 0;
  size_t window_ = kFirstWindow;
  size_t recent_reply_size_ = 0;
  size_t early_bytes_ = 0;
  bool discarding_ = false;
  Outbox output_;
};

}  // namespace respite::client
