#include "client/connection.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "client/server.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

constexpr size_t kSmallestRead = size_t{4} << 10;
constexpr size_t kUsualRead = size_t{64} << 10;
constexpr size_t kLargestRead = size_t{2} << 20;
// From this size on, a system call of its own costs less than a copy.
constexpr size_t kWriteThroughSize = size_t{16} << 10;
// With this much unsent, no more commands run until the socket has had its turn.
constexpr size_t kFullOutput = size_t{1} << 20;
constexpr uint8_t kSweepsUntilStuck = 2;

// As on Redis.
constexpr resp::RequestLimits kBeforeAuth = {.bytes = 1 << 20, .arguments = 10, .argument_bytes = 16384};

}  // namespace

std::string limit_error(Shared& shared, std::string_view setting) {
  shared.registry.count_error(metrics::Cause::kLimit);
  return resp::error_frame("ERR respite: this needs more than limits." + std::string(setting) + " allows");
}

Connection::Connection(Shared& shared, std::unique_ptr<net::Stream> stream, uint64_t id)
    : shared_(shared), stream_(std::move(stream)), session_(shared, *this, id) {
  stream_->set_handler(*this);
  stream_->wait_readable();
}

void Connection::on_readable() {
  resp::Buffer& input = reader_.input();
  std::span<char> space = input.prepare(0);
  if (shared_.server.buffers().is_full()) {
    space = input.prepare(kSmallestRead).first(kSmallestRead);
  } else if (space.size() < kSmallestRead) {
    space = input.prepare(std::clamp(input.size() * 7, kUsualRead, kLargestRead));
  }
  const net::IoResult read = stream_->read(space);
  if (read.status == net::IoStatus::kError) return lose_peer();
  if (read.status == net::IoStatus::kEof) {
    peer_done_ = true;
    return end_input();
  }
  if (!input_ended_) input.commit(read.bytes);
  session_.profile.last_active = shared_.loop.now();
  run_requests();
}

void Connection::run_requests() {
  using Status = resp::RequestReader::Status;
  const config::Limits& limits = shared_.settings.limits;
  stalled_ = false;
  while (is_open() && !stalled_) {
    const bool trusted = session_.profile.authenticated;
    const Status status = reader_.peek(trusted ? resp::RequestLimits{limits.request} : kBeforeAuth);
    if (status == Status::kIncomplete) {
      // The reader skips blank lines, which were counted too.
      bytes_behind_failure_ = std::min(bytes_behind_failure_, reader_.buffered());
      if (input_ended_ && replies_.all_answered()) finish();
      break;
    }
    if (status == Status::kTooLarge && trusted) {
      finish_past_limit("request");
    } else if (status != Status::kRequest) {
      shared_.registry.count_error(metrics::Cause::kProtocol);
      const std::string cause(status == Status::kTooLarge ? "request too large before AUTH"
                                                          : reader_.error());
      finish(resp::error_frame("ERR Protocol error: " + cause));
    } else if (may_run_request() && session_.run(reader_.args())) {
      bytes_behind_failure_ -= std::min(bytes_behind_failure_, reader_.request_size());
      slot_opened_ = false;
      reader_.pop();
    } else {
      stalled_ = true;
    }
  }

  // A request that is still arriving is bounded by limits.request instead.
  if ((stalled_ ? requests_buffered() : session_.buffered()) > limits.client_buffer) {
    finish_past_limit("client_buffer");
  }
  if (!is_open()) reader_.reset();
  reader_.trim();
  shared_.server.buffers().check();
  keep_reading();
}

bool Connection::may_run_request() const {
  return !output_blocked_ && replies_.has_room() && !shared_.server.buffers().awaits_readers();
}

// A client that waits for Redis is slowed down by not being read. One that waits for itself or for another
// client must be read, or it could never finish its write, or be seen to hang up.
void Connection::keep_reading() {
  if (!stream_ || peer_done_) return;
  if (shared_.server.buffers().is_full() && reader_.buffered() >= kSmallestRead) return;
  const bool waits_for_redis = stalled_ && is_open() && !output_blocked_ && !session_.is_blocked();
  if (!waits_for_redis || reader_.buffered() < kUsualRead) stream_->wait_readable();
}

void Connection::answer(Slot slot, std::string_view frame) {
  if (is_outage(frame)) {
    const bool sent = !frame.contains("not sent");
    shared_.registry.count_error(sent ? metrics::Cause::kMayHaveRun : metrics::Cause::kNotSent);
    // The errors that this causes must not spread to requests that come later.
    if (!slot_opened_) bytes_behind_failure_ = reader_.buffered();
  }
  const bool write_through = frame.size() >= kWriteThroughSize && replies_.is_next(slot) && stream_;
  replies_.answer(slot, frame, shared_.loop.now(), write_through ? write(frame) : 0);
  if (replies_.output().size() >= kFullOutput) wait_until_writable();
  resume();
}

void Connection::push(std::string_view frame) {
  replies_.push(frame);
  // Nothing can slow a publisher down, so a subscriber that falls behind has to go.
  if (replies_.buffered() > shared_.settings.limits.client_buffer) finish_past_limit("client_buffer");
  resume();
}

void Connection::set_held(Slot slot, bool held) {
  replies_.set_held(slot, held);
  if (stalled_) resume();
}

bool Connection::has_commands_behind(Slot slot) const {
  return !replies_.is_last(slot) || reader_.buffered() > (slot_opened_ ? reader_.request_size() : 0);
}

// A failed write is tried again by `flush`, where closing is safe.
size_t Connection::write(std::string_view bytes) {
  const size_t written = stream_->write(bytes).bytes;
  if (written > 0) sweeps_without_progress_ = 0;
  return written;
}

void Connection::flush() {
  Outbox& output = replies_.output();
  while (!output.empty() && !output_blocked_) {
    const std::string_view bytes = output.front();
    const net::IoResult result = stream_->write(bytes);
    if (result.status == net::IoStatus::kError || result.status == net::IoStatus::kEof) return lose_peer();
    if (result.bytes > 0) sweeps_without_progress_ = 0;
    output.consume(result.bytes);
    if (result.bytes < bytes.size()) wait_until_writable();
  }
}

void Connection::wait_until_writable() {
  output_blocked_ = true;
  stream_->wait_writable();
  keep_reading();
}

void Connection::on_writable() {
  output_blocked_ = false;
  flush();
  resume();
}

void Connection::run_deferred() {
  if (stalled_ || input_ended_ || reader_.buffered() >= kSmallestRead) run_requests();
  if (!is_open()) session_.let_go();
  if (state_ == State::kFinishing && replies_.all_answered()) replies_.push(std::exchange(last_frame_, {}));
  if (stream_) flush();
  if (replies_.buffered() > 0) shared_.server.buffers().check();
  if (is_open() || !replies_.all_answered() || !replies_.output().empty()) return;

  if (state_ == State::kClosed || peer_done_) {
    shared_.server.destroy(*this);
  } else if (state_ == State::kFinishing) {
    state_ = State::kLingering;
    sweeps_without_progress_ = 0;
    stream_->shutdown_write();
  }
}

void Connection::finish(std::string_view last_frame) {
  if (!is_open()) return;
  state_ = State::kFinishing;
  last_frame_ = last_frame;
  input_ended_ = true;
  sweeps_without_progress_ = 0;
  resume();
}

void Connection::finish_past_limit(std::string_view setting) {
  if (!is_open()) return;
  spdlog::warn("Disconnecting client {}, which is past limits.{}", session_.profile.id, setting);
  finish(limit_error(shared_, setting));
}

void Connection::shed() {
  // The error cannot overtake replies, so it is lost with them.
  const bool is_behind = output_blocked_ || replies_buffered() > request_memory();
  finish_past_limit("buffers");
  reader_.reset();
  if (is_behind) close();
}

void Connection::end_input() {
  input_ended_ = true;
  session_.stop_waiting(peer_done_);
  resume();
}

// An app may send commands and exit without reading. Redis runs those that it has read, and so does this,
// unless they piled up because the client was not reading.
void Connection::lose_peer() {
  if (!is_open() || output_blocked_ || reader_.buffered() > kLargestRead) return close();
  peer_done_ = true;
  replies_.discard();
  end_input();
}

void Connection::close() {
  state_ = State::kClosed;
  input_ended_ = true;
  output_blocked_ = false;
  stream_.reset();
  replies_.discard();
  resume();
}

void Connection::sweep() {
  const bool is_idle = shared_.loop.now() - session_.profile.last_active > std::chrono::seconds(1);
  if (is_idle || ReplyQueue::slots_are_scarce()) replies_.shrink();
  if (!output_blocked_ && state_ != State::kLingering) return;
  if (sweeps_without_progress_ < kSweepsUntilStuck) ++sweeps_without_progress_;
  if (sweeps_without_progress_ < kSweepsUntilStuck) return;
  // Replies already on their way may take a client past its limit. That is fine for as long as it reads.
  if (!is_open()) {
    close();
  } else if (requests_buffered() + replies_buffered() > shared_.settings.limits.client_buffer) {
    finish_past_limit("client_buffer");
  }
}

}  // namespace respite::client
