#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "client/reply_queue.h"
#include "client/services.h"
#include "client/session.h"
#include "net/stream.h"
#include "resp/request_reader.h"

namespace respite::client {

// One client's socket: reads requests, hands them to its session as fast as there is room, and writes the
// replies. It has the server destroy it once the socket is closed and every slot is answered.
class Connection final : public dispatch::Caller, private net::Stream::Handler, private net::Deferred {
 public:
  Connection(Shared& shared, std::unique_ptr<net::Stream> stream, uint64_t id);

  Session& session() { return session_; }
  // Null once closed.
  [[nodiscard]] const net::Stream* stream() const { return stream_.get(); }
  [[nodiscard]] bool is_open() const { return state_ == State::kOpen; }

  // The session calls this once for each request that it takes.
  Slot open_slot(metrics::Histogram* duration) {
    slot_opened_ = true;
    return replies_.open(reader_.request_size(), duration, shared_.loop.now());
  }
  [[nodiscard]] bool all_answered() const { return replies_.all_answered(); }
  // Whether the request being run was already waiting when an earlier one met an outage.
  // While that lasts, the request fails by itself, or gets what `on_outage` says.
  [[nodiscard]] bool is_behind_failure() const { return bytes_behind_failure_ > 0 && shared_.router.is_up(); }
  void push(std::string_view frame);

  void answer(Slot slot, std::string_view frame) override;
  void set_held(Slot slot, bool held) override;
  [[nodiscard]] bool has_commands_behind(Slot slot) const override;
  void resume() override { shared_.loop.defer(*this); }

  // Runs no more commands, sends the replies owed and then `last_frame`, and closes.
  void finish(std::string_view last_frame = {});
  void finish_past_limit(std::string_view setting);
  // Finishes past `limits.buffers`, and frees its memory at once.
  void shed();
  // Runs the commands that it has already read, then finishes.
  void end_input();
  // Closes now, and drops whatever is unsent.
  void close();

  [[nodiscard]] size_t requests_buffered() const { return reader_.buffered() + session_.buffered(); }
  [[nodiscard]] size_t request_memory() const { return reader_.memory() + session_.buffered(); }
  [[nodiscard]] size_t replies_buffered() const { return replies_.buffered(); }

  // Call once a second: ends what is stuck, and gives back idle memory.
  void sweep();

 private:
  enum class State : uint8_t {
    kOpen,
    kFinishing,
    // All is sent. Closing with input unread would reset the connection, and could lose the last reply.
    kLingering,
    kClosed,
  };

  void on_readable() override;
  void on_writable() override;
  void run_deferred() override;

  void run_requests();
  [[nodiscard]] bool may_run_request() const;
  void keep_reading();
  size_t write(std::string_view bytes);
  void flush();
  void wait_until_writable();
  void lose_peer();

  Shared& shared_;
  std::unique_ptr<net::Stream> stream_;
  resp::RequestReader reader_;
  ReplyQueue replies_;
  State state_ = State::kOpen;
  bool stalled_ = false;  // A whole request is waiting for its turn.
  bool slot_opened_ = false;
  bool output_blocked_ = false;
  bool input_ended_ = false;
  bool peer_done_ = false;
  uint8_t sweeps_without_progress_ = 0;
  size_t bytes_behind_failure_ = 0;
  std::string last_frame_;
  Session session_;
};

inline bool is_outage(std::string_view frame) { return frame.starts_with("-ERR respite: upstream"); }

// The error for a client that needs more than `limits.SETTING` allows. It counts the error too.
std::string limit_error(Shared& shared, std::string_view setting);

}  // namespace respite::client
