#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "net/address.h"
#include "net/list.h"
#include "net/loop.h"

namespace respite::net {

enum class IoStatus : uint8_t { kOk, kWouldBlock, kEof, kError };

struct IoResult {
  size_t bytes = 0;  // Above 0 exactly when the status is kOk.
  IoStatus status = IoStatus::kOk;
};

// Sets the options that every connection has. Accepted sockets inherit them from their listener.
void tune_socket(int fd);

// A connected socket that never blocks. Set a handler, call `wait_readable`, and in `on_readable` read once
// and wait again: what was left unread brings the handler back in the next turn. Write at once, and wait only
// after a short write. Waiting costs no system call and no allocation.
//
// Destroying the stream closes it. That is safe at any time, also in a handler, and no handler follows.
class Stream : public ListHook<Stream> {
 public:
  class Handler {
   public:
    // Each is called once per wait, never from inside it, and also when the socket has ended or failed.
    virtual void on_readable() = 0;
    virtual void on_writable() = 0;

   protected:
    ~Handler() = default;
  };

  // Takes over a connected socket.
  Stream(Loop& loop, int fd);
  virtual ~Stream();

  void set_handler(Handler& handler) { handler_ = &handler; }

  // `into` and `bytes` must not be empty. After a short write, the next one must start with the unsent bytes.
  virtual IoResult read(std::span<char> into);
  virtual IoResult write(std::string_view bytes);
  // Why the last kError happened.
  [[nodiscard]] virtual std::string error() const;

  // Asking again while waiting changes nothing.
  void wait_readable();
  void wait_writable();
  // Says that bytes will come within microseconds. The next turn then waits for them, briefly, and takes in
  // the other sockets together with them instead of waking for each.
  void expect_bytes();

  // Tells the peer that nothing more comes, while still letting it send.
  void shutdown_write();
  // Makes closing drop what the kernel has not yet delivered, so that it cannot arrive late.
  void discard_unsent_on_close();
  // Whether the peer has closed its side, which is known even while what it sent is unread.
  [[nodiscard]] bool peer_closed() const { return peer_closed_; }

  // A Unix socket's addresses are both its path.
  [[nodiscard]] Address peer_address() const;
  [[nodiscard]] Address local_address() const;
  [[nodiscard]] int fd() const { return fd_; }

 protected:
  // For a layer that holds bytes which the socket no longer shows.
  void mark_readable() { readable_ = true; }

 private:
  friend class Poller;

  IoResult failed(bool& ready);
  void give_up();
  [[nodiscard]] bool read_is_due() const { return wants_read_ && readable_; }
  [[nodiscard]] bool write_is_due() const { return wants_write_ && writable_; }

  Poller& poller_;
  Handler* handler_ = nullptr;
  int fd_;
  int errno_ = 0;
  bool readable_ = false;
  bool writable_ = true;
  bool peer_closed_ = false;
  bool wants_read_ = false;
  bool wants_write_ = false;
  bool watches_writes_ = false;
  bool writes_first_ = false;
};

}  // namespace respite::net
