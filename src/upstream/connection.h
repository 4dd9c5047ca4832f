#pragma once

#include <boost/circular_buffer.hpp>
#include <chrono>
#include <memory>
#include <string>

#include "metrics/histogram.h"
#include "net/timer.h"
#include "resp/reply.h"
#include "upstream/dialer.h"
#include "upstream/reply.h"
#include "upstream/valve.h"

namespace respite::upstream {

// Why a connection cannot go on.
struct Loss {
  enum class Kind : uint8_t { kUnreachable, kModeRefused, kClosed, kTimeout };

  Kind kind;
  std::string cause;
};

// A pipeline to one server: units go out in order, and each reply goes to the oldest unit. It outlasts its
// sockets. Units queue up while there is none, and the owner decides whether to `open` one or to `fail` them.
//
// It must not be destroyed from inside one of its own calls; `cancel` it there.
class Connection final : net::Stream::Handler, net::Deferred {
 public:
  class Owner {
   public:
    // Units wait and there is no socket. Call `open` or `fail`, or else `wake` later.
    virtual void on_needed(Connection& connection) = 0;
    // The socket is gone. Call `fail`.
    virtual void on_lost(Connection& connection, const Loss& loss) = 0;
    // A push, or any frame while no unit waits for one.
    virtual void on_unasked(Connection& /*connection*/, std::string_view /*frame*/) {}
    // The server turned a write down as a replica does. The reply is delivered all the same.
    virtual void on_read_only() {}
    // `renew` has closed the socket.
    virtual void on_renewed(Connection& /*connection*/) {}

   protected:
    ~Owner() = default;
  };

  struct Options {
    Mode mode;
    std::chrono::milliseconds timeout;
    // Null for Respite's own health checks.
    metrics::Histogram* latency = nullptr;
    // Keeps each unit's bytes until it is answered, for `Reply::request`.
    bool keeps_requests = false;
    // Null for one that is always read.
    Valve* valve = nullptr;
  };

  Connection(net::Loop& loop, Owner& owner, const Options& options);

  resp::Buffer& begin() { return out_; }
  void commit(ReplySink& sink, uint64_t tag, uint32_t commands = 1,
              std::chrono::milliseconds blocks_for = {});
  // Sends what was written, and expects at least one frame for `on_unasked`.
  void send();
  // A command whose reply nobody needs.
  void tell(std::initializer_list<std::string_view> command);

  void open(Dialer& dialer, const net::Address& address);
  // Asks the owner again, if units wait.
  void wake() { loop_.defer(*this); }
  // Closes the socket, and answers every unit with a failure that names `cause`.
  void fail(const std::string& cause);
  // The same, with Redis's own error as each reply.
  void refuse(const std::string& error);
  // Closes the socket, and forgets every unit without a reply.
  void cancel();
  // Reports a loss at the end of the turn, where the owner is free to do anything.
  void lose_soon(Loss loss);
  // Closes the socket once what was sent is answered. Later units wait for a new one.
  void renew();
  // Shuts the sending side once all is written. From now on, no unit is given time to block.
  void hang_up();
  // After a loss: if only commands that nobody waits for were sent, keeps the rest for a new socket.
  bool carry_over();

  void set_owner(Owner& owner) { owner_ = &owner; }
  Options& options() { return options_; }
  [[nodiscard]] bool is_open() const { return stream_ != nullptr; }
  [[nodiscard]] bool is_closed() const { return !stream_ && !dialling_; }
  [[nodiscard]] bool has_hung_up() const { return has_hung_up_; }
  [[nodiscard]] bool owes_replies() const { return !units_.empty(); }
  [[nodiscard]] bool is_idle() const { return units_.empty() && !expects_frame_ && !loss_; }
  [[nodiscard]] const Greeting& greeting() const { return greeting_; }
  [[nodiscard]] net::Clock::time_point last_heard() const { return last_heard_; }

 private:
  struct Unit {
    ReplySink* sink;
    uint64_t tag;
    uint64_t end;  // Offsets count every byte that was ever committed.
    std::chrono::milliseconds blocks_for;
    net::Clock::time_point sent_at;  // Only for the first of a batch.
    uint32_t replies_owed;
  };

  void run_deferred() override;
  void on_readable() override;
  void on_writable() override { write(); }
  void on_dialled(Dialled dialled);
  void on_timer();

  void schedule();
  [[nodiscard]] bool has_enough_in_flight() const;
  [[nodiscard]] bool is_prompt() const;
  void start_batch();
  void write();
  void deliver(std::string_view frame);
  void note_error(std::string_view frame);
  void lose(const Loss& loss);
  void close();
  void drop_output();
  void forget_until(uint64_t offset);
  void answer_all(const Reply& if_sent, const Reply& if_unsent);

  net::Loop& loop_;
  Owner* owner_;
  Options options_;
  std::unique_ptr<net::Connecting> dialling_;
  std::unique_ptr<net::Stream> stream_;
  Greeting greeting_;
  // Changes whenever the socket closes, which tells a loop that a sink has pulled it away.
  uint64_t generation_ = 0;

  boost::circular_buffer<Unit> units_;
  size_t batched_units_ = 0;
  size_t batches_unanswered_ = 0;
  bool expects_frame_ = false;
  bool is_renewing_ = false;
  bool has_hung_up_ = false;
  std::optional<Loss> loss_;
  std::string first_error_;

  // out_start_ <= written_ <= batched_ <= out_start_ + out_.size()
  resp::Buffer out_;
  uint64_t out_start_ = 0;
  uint64_t written_ = 0;
  uint64_t batched_ = 0;
  uint64_t front_start_ = 0;

  resp::Buffer in_;
  resp::ReplyScanner scanner_;
  size_t frame_size_hint_ = 0;
  Valve::Waiter at_valve_;

  net::Timer timer_;
  net::Clock::time_point last_progress_;
  net::Clock::time_point last_heard_;
  net::Clock::duration latest_reply_{};
  net::Clock::duration fastest_reply_ = net::Clock::duration::max();
};

}  // namespace respite::upstream
