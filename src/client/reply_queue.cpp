#include "client/reply_queue.h"

#include <algorithm>
#include <utility>

namespace respite::client {

void ReplyQueue::answer(Slot slot, std::string_view frame, Time now, size_t already_sent) {
  Entry& entry = at(slot);
  if (entry.duration != nullptr) entry.duration->observe(now - entry.opened);
  if (entry.state == State::kInFlight) --in_flight_;
  entry.state = State::kAnswered;
  request_bytes_ -= entry.request_size;
  window_ = std::min(window_ + 1, kMaxWindow);
  recent_reply_size_ = std::max(frame.size(), recent_reply_size_ - recent_reply_size_ / 8);

  if (discarding_) already_sent = frame.size();
  if (slot != first_) {
    entry.early.append(frame, already_sent);
    early_bytes_ += frame.size() - already_sent;
    return;
  }
  output_.append(frame, already_sent);
  for (++first_; first_ != next_ && at(first_).state == State::kAnswered; ++first_) {
    early_bytes_ -= at(first_).early.size();
    output_.take(at(first_).early);
  }
}

void ReplyQueue::push(std::string_view frame) {
  if (discarding_) return;
  for (Slot slot = next_; early_bytes_ > 0 && slot-- != first_;) {
    if (at(slot).state != State::kAnswered) continue;
    at(slot).early.append(frame);
    early_bytes_ += frame.size();
    return;
  }
  output_.append(frame);
}

void ReplyQueue::set_held(Slot slot, bool held) {
  State& state = at(slot).state;
  if (state != (held ? State::kInFlight : State::kHeld)) return;
  state = held ? State::kHeld : State::kInFlight;
  in_flight_ = held ? in_flight_ - 1 : in_flight_ + 1;
}

void ReplyQueue::discard() {
  discarding_ = true;
  output_.clear();
  for (Entry& entry : ring_) entry.early.clear();
  early_bytes_ = 0;
}

void ReplyQueue::shrink() {
  if (all_answered()) slots_of_all -= std::exchange(ring_, std::vector<Entry>()).size();
}

void ReplyQueue::grow() {
  std::vector<Entry> larger(std::max<size_t>(2, ring_.size() * 2));
  for (Slot slot = first_; slot != next_; ++slot) larger[slot & (larger.size() - 1)] = std::move(at(slot));
  slots_of_all += larger.size() - ring_.size();
  ring_.swap(larger);
}

}  // namespace respite::client
