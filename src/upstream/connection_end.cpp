// The ways in which a `Connection` gives up its socket, and what each means for the units.

#include "resp/writer.h"
#include "upstream/connection.h"

namespace respite::upstream {
namespace {

// A write that TLS reports as not done may have put part of a record on the wire.
constexpr size_t kTlsRecordSize = size_t{16} << 10;

}  // namespace

void Connection::lose_soon(Loss loss) {
  loss_ = std::move(loss);
  wake();
}

void Connection::lose(const Loss& loss) {
  close();
  owner_->on_lost(*this, loss);
}

void Connection::renew() {
  if (is_closed()) return;
  is_renewing_ = true;
  wake();
}

void Connection::hang_up() {
  if (std::exchange(has_hung_up_, true)) return;
  last_progress_ = loop_.now();
  if (stream_ && written_ == out_start_ + out_.size()) stream_->shutdown_write();
}

void Connection::close() {
  // What was given up on must not reach Redis after the commands that follow it on a new socket.
  if (stream_ && batched_units_ > 0) stream_->discard_unsent_on_close();
  at_valve_.unlink();
  stream_.reset();
  dialling_.reset();
  ++generation_;
  in_.release();
  scanner_ = {};
  frame_size_hint_ = 0;
  batches_unanswered_ = 0;
  fastest_reply_ = net::Clock::duration::max();
  is_renewing_ = false;
  first_error_.clear();
  loss_.reset();
}

bool Connection::carry_over() {
  const auto sent_end = units_.begin() + static_cast<ptrdiff_t>(batched_units_);
  if (std::any_of(units_.begin(), sent_end, [](const Unit& unit) { return unit.sink != &discard_reply(); })) {
    return false;
  }
  units_.erase_begin(std::exchange(batched_units_, 0));
  forget_until(batched_);
  written_ = front_start_ = batched_;
  wake();
  return true;
}

void Connection::fail(const std::string& cause) {
  answer_all({failure_frame(cause, Failure::kMayHaveRun), Failure::kMayHaveRun},
             {failure_frame(cause, Failure::kNotSent), Failure::kNotSent});
}

void Connection::refuse(const std::string& error) {
  const std::string frame = resp::error_frame(error);
  answer_all({frame}, {frame});
}

void Connection::cancel() {
  drop_output();
  units_.clear();
  timer_.cancel();
}

void Connection::drop_output() {
  close();
  forget_until(out_start_ + out_.size());
  written_ = batched_ = front_start_ = out_start_;
  batched_units_ = 0;
  expects_frame_ = false;
}

void Connection::answer_all(const Reply& if_sent, const Reply& if_unsent) {
  const uint64_t maybe_out = std::min(batched_, written_ + kTlsRecordSize);
  uint64_t start = front_start_;
  drop_output();
  // Sinks may commit new units, which stay, or cancel the connection.
  const uint64_t generation = generation_;
  for (size_t left = units_.size(); left > 0 && generation == generation_; --left) {
    const Unit unit = units_.front();
    units_.pop_front();
    const Reply& reply = std::exchange(start, unit.end) < maybe_out ? if_sent : if_unsent;
    unit.sink->on_reply(unit.tag, reply);
  }
  last_progress_ = loop_.now();
  if (!units_.empty()) timer_.start_after(options_.timeout);
}

}  // namespace respite::upstream
