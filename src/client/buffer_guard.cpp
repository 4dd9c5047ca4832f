#include "client/buffer_guard.h"

#include <algorithm>
#include <vector>

#include "client/connection.h"
#include "client/server.h"

namespace respite::client {
namespace {

constexpr std::chrono::milliseconds kReviewInterval{1};
// Everybody waits while Redis is not read, so readers get this long to take a step's worth of replies.
// It outlasts the 100 ms for which a CPU limit can stop an app.
constexpr std::chrono::milliseconds kPatience{250};

}  // namespace

BufferGuard::BufferGuard(Shared& shared)
    : shared_(shared),
      limit_(shared.settings.limits.buffers),
      step_(limit_ / 16),
      alarm_level_(limit_),
      review_(shared.loop, [this] { review(); }) {
  resp::Buffer::limit_pool(limit_);
}

void BufferGuard::sweep() {
  measure();
  check();
}

void BufferGuard::measure() {
  request_bytes_ = reply_bytes_ = session_bytes_ = 0;
  for (const auto& [id, connection] : shared_.server.connections()) {
    request_bytes_ += connection->request_memory();
    reply_bytes_ += connection->replies_buffered();
    session_bytes_ += connection->session().buffered();
  }
}

void BufferGuard::take_stock() {
  measure();
  alarm_level_ = std::max(used(), limit_) + step_;
  const bool was_awaiting = awaits_readers_;
  await_readers(reply_bytes_ > step_);
  if (!was_awaiting) {
    reply_bytes_before_ = reply_bytes_;
    patience_ends_ = shared_.loop.now() + kPatience;
  }
  // Requests that are not read to their end never leave.
  if (request_bytes_ > limit_ / 2) patience_ends_ = {};
  review_.start_after(kReviewInterval);
}

void BufferGuard::review() {
  if (used() <= limit_ - step_) {
    alarm_level_ = limit_;
    await_readers(false);
    return resume_all();
  }
  if (shared_.loop.now() < patience_ends_) return review_.start_after(kReviewInterval);

  measure();
  // In any other case the bytes are on their way to or from Redis, and `upstream.timeout` bounds that.
  if (request_bytes_ > limit_ / 2) {
    shed_down_to(limit_ - 2 * step_);
  } else if (awaits_readers_ && reply_bytes_ + step_ > reply_bytes_before_) {
    // Far down, so that the others do not soon have to wait again.
    shed_down_to(limit_ / 4);
  }
  take_stock();
  reply_bytes_before_ = reply_bytes_;
  patience_ends_ = shared_.loop.now() + kPatience;
}

void BufferGuard::shed_down_to(size_t level) {
  const auto held_by = [](const Connection* one) { return one->request_memory() + one->replies_buffered(); };
  std::vector<Connection*> holders;
  for (const auto& [id, connection] : shared_.server.connections()) holders.push_back(connection.get());
  std::ranges::sort(holders, std::greater(), held_by);

  for (Connection* connection : holders) {
    // A client far below an even share is not the cause.
    if (used() <= level || held_by(connection) <= step_ / holders.size()) break;
    session_bytes_ -= connection->session().buffered();
    connection->shed();
  }
}

void BufferGuard::await_readers(bool awaits) {
  if (std::exchange(awaits_readers_, awaits) == awaits) return;
  shared_.router.pause_reading(awaits);
  if (!awaits) resume_all();
}

void BufferGuard::resume_all() {
  for (const auto& [id, connection] : shared_.server.connections()) connection->resume();
}

}  // namespace respite::client
