#include "upstream/connection.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "config/values.h"
#include "resp/writer.h"

namespace respite::upstream {
namespace {

constexpr size_t kReadSize = size_t{256} << 10;
// What a header alone can make the input buffer reserve.
constexpr size_t kLargestReservation = size_t{64} << 20;
// This much is written at once, while it is still in the CPU's cache, instead of at the end of the turn.
constexpr size_t kWriteThroughSize = size_t{32} << 10;
// Holding a batch back saves system calls on both sides, and costs at most one round trip. So it is done only
// where a round trip is short.
constexpr size_t kBatchesInFlight = 2;
constexpr std::chrono::microseconds kShortRoundTrip{200};
constexpr std::chrono::milliseconds kPromptReply{1};

}  // namespace

std::string failure_frame(std::string_view cause, Failure failure) {
  return resp::error_frame(
      "ERR respite: upstream unavailable: " + std::string(cause) +
      (failure == Failure::kNotSent ? "; the command was not sent" : "; the command may have run"));
}

Connection::Connection(net::Loop& loop, Owner& owner, const Options& options)
    : loop_(loop), owner_(&owner), options_(options), timer_(loop, [this] { on_timer(); }) {}

void Connection::commit(ReplySink& sink, uint64_t tag, uint32_t commands,
                        std::chrono::milliseconds blocks_for) {
  schedule();
  if (units_.full()) units_.set_capacity(std::max<size_t>(4, 2 * units_.size()));
  const uint64_t end = out_start_ + out_.size();
  // Filled in place: copying a unit that was just put together stalls the CPU.
  units_.push_back();
  Unit& unit = units_.back();
  unit.sink = &sink;
  unit.tag = tag;
  unit.end = end;
  unit.blocks_for = blocks_for;
  unit.replies_owed = commands;
  if (end - batched_ >= kWriteThroughSize && stream_ && !is_renewing_ && !loss_) start_batch();
}

void Connection::send() {
  schedule();
  expects_frame_ = true;
}

void Connection::tell(std::initializer_list<std::string_view> command) {
  resp::write_command(out_, command);
  commit(discard_reply(), 0);
}

void Connection::schedule() {
  if (units_.empty() && !expects_frame_) {
    last_progress_ = loop_.now();
    if (!timer_.active()) timer_.start_after(options_.timeout);
  }
  loop_.defer(*this);
}

void Connection::open(Dialer& dialer, const net::Address& address) {
  dialling_ =
      dialer.dial(address, options_.mode, [this](Dialled dialled) { on_dialled(std::move(dialled)); });
}

void Connection::on_dialled(Dialled dialled) {
  dialling_.reset();
  if (!dialled.stream) {
    return lose({dialled.mode_refused ? Loss::Kind::kModeRefused : Loss::Kind::kUnreachable, dialled.error});
  }
  stream_ = std::move(dialled.stream);
  greeting_ = std::move(dialled.greeting);
  last_heard_ = last_progress_ = loop_.now();
  stream_->set_handler(*this);
  stream_->wait_readable();
  wake();
}

void Connection::run_deferred() {
  if (loss_) return lose(Loss(*loss_));
  if (is_renewing_ && batched_units_ == 0) {
    close();
    owner_->on_renewed(*this);
  }
  if (is_closed() && !is_idle()) return owner_->on_needed(*this);
  if (stream_ && batched_ < out_start_ + out_.size() && !is_renewing_ && !has_enough_in_flight())
    start_batch();
  // What clients send meanwhile would only be held, so there is no need to wake for it.
  if (stream_ && has_enough_in_flight() && is_prompt()) stream_->expect_bytes();
}

bool Connection::has_enough_in_flight() const {
  return batches_unanswered_ >= kBatchesInFlight && fastest_reply_ < kShortRoundTrip;
}

bool Connection::is_prompt() const {
  return units_.front().blocks_for.count() == 0 &&
         std::max(latest_reply_, loop_.now() - last_progress_) < kPromptReply;
}

void Connection::start_batch() {
  if (batched_units_ < units_.size()) {
    units_[batched_units_].sent_at = loop_.now();
    batched_units_ = units_.size();
    ++batches_unanswered_;
  }
  batched_ = out_start_ + out_.size();
  write();
}

// This may run inside `commit`, so it calls nobody back.
void Connection::write() {
  if (written_ == batched_) return;
  const net::IoResult result = stream_->write(out_.view().substr(written_ - out_start_, batched_ - written_));
  if (result.status > net::IoStatus::kWouldBlock) {
    // Replies may still be unread, so the loss is left to the read, which a dead socket also wakes.
    return stream_->shutdown_write();
  }
  // Bytes of later units say nothing about whether the oldest is getting anywhere.
  if (result.bytes > 0 && !units_.empty() && written_ < units_.front().end) last_progress_ = loop_.now();
  written_ += result.bytes;
  if (!options_.keeps_requests || units_.empty()) forget_until(written_);
  if (written_ < batched_) return stream_->wait_writable();
  if (has_hung_up_ && written_ == out_start_ + out_.size()) stream_->shutdown_write();
}

void Connection::forget_until(uint64_t offset) {
  out_.consume(offset - out_start_);
  out_start_ = offset;
  if (out_.empty()) out_.release();
}

void Connection::on_readable() {
  if (options_.valve != nullptr && options_.valve->is_shut()) {
    last_progress_ = loop_.now();
    return options_.valve->wait(at_valve_, *stream_);
  }
  const size_t missing = frame_size_hint_ > in_.size() ? frame_size_hint_ - in_.size() : 0;
  const net::IoResult result =
      stream_->read(in_.prepare(missing > 0 ? std::min(missing, kLargestReservation) : kReadSize));
  if (result.status == net::IoStatus::kEof) return lose({Loss::Kind::kClosed, "it closed the connection"});
  if (result.status == net::IoStatus::kError) return lose({Loss::Kind::kClosed, stream_->error()});
  in_.commit(result.bytes);
  stream_->wait_readable();
  if (result.bytes > 0) last_heard_ = last_progress_ = loop_.now();

  // Held here, the bytes outlast a sink that closes the connection.
  resp::Buffer in = std::move(in_);
  const uint64_t generation = generation_;
  frame_size_hint_ = 0;
  while (!in.empty()) {
    const auto status = scanner_.scan(in.view());
    if (status == resp::ReplyScanner::Status::kMalformed) {
      return lose({Loss::Kind::kClosed, "it does not speak the Redis protocol"});
    }
    if (status == resp::ReplyScanner::Status::kIncomplete) {
      frame_size_hint_ = scanner_.size() >= kReadSize ? scanner_.size() : 0;
      in_ = std::move(in);
      break;
    }
    const std::string_view frame = in.view().substr(0, scanner_.size());
    in.consume(frame.size());
    deliver(frame);
    if (generation != generation_) return;
  }
  if (options_.keeps_requests) forget_until(units_.empty() ? written_ : std::min(front_start_, written_));
  if (!units_.empty() || is_renewing_) wake();
}

void Connection::deliver(std::string_view frame) {
  if (batched_units_ == 0 || frame[0] == '>') {
    if (units_.empty()) expects_frame_ = false;
    return owner_->on_unasked(*this, frame);
  }
  Unit& unit = units_.front();
  if (unit.sent_at != net::Clock::time_point{}) {
    const auto latency = loop_.now() - std::exchange(unit.sent_at, {});
    --batches_unanswered_;
    latest_reply_ = latency;
    fastest_reply_ = std::min(fastest_reply_, latency);
    if (options_.latency != nullptr && unit.blocks_for.count() == 0) options_.latency->observe(latency);
  }
  if (frame[0] == '-') note_error(frame);
  if (--unit.replies_owed > 0) return;

  Reply reply{.frame = frame};
  const std::string first_error = first_error_.empty() ? std::string() : std::exchange(first_error_, {});
  if (frame[0] == '-') reply.first_error = first_error;
  if (options_.keeps_requests)
    reply.request = out_.view().substr(front_start_ - out_start_, unit.end - front_start_);
  ReplySink& sink = *unit.sink;
  const uint64_t tag = unit.tag;
  front_start_ = unit.end;
  units_.pop_front();
  --batched_units_;
  sink.on_reply(tag, reply);
}

void Connection::note_error(std::string_view frame) {
  if (units_.front().replies_owed > 1 && first_error_.empty()) first_error_ = frame;
  if (frame.starts_with("-READONLY ")) owner_->on_read_only();
  // Only this fixed text is logged, since a script can put a value in an error.
  if (frame == "-ERR Protocol error: invalid bulk length\r\n") {
    spdlog::warn(
        "Redis closes a connection over a large value (Protocol error: invalid bulk length): "
        "lower limits.request to its proto-max-bulk-len");
  }
}

void Connection::on_timer() {
  if (units_.empty() && !expects_frame_) return units_.set_capacity(0);
  if (at_valve_.is_linked()) last_progress_ = loop_.now();
  const auto blocks_for =
      batched_units_ > 0 && !has_hung_up_ ? units_.front().blocks_for : std::chrono::milliseconds(0);
  const auto silence = std::chrono::floor<std::chrono::milliseconds>(loop_.now() - last_progress_);
  // In this order nothing overflows, however long the command blocks.
  const auto left = std::min(blocks_for - silence, std::chrono::milliseconds(0)) + options_.timeout;
  if (left.count() > 0) return timer_.start_after(left);
  lose({Loss::Kind::kTimeout, "no answer within " + config::format_duration(options_.timeout)});
}

}  // namespace respite::upstream
