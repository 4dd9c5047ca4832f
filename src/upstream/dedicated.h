#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "resp/buffer.h"
#include "upstream/reply.h"
#include "upstream/route.h"

namespace respite::upstream {

// Any of these calls, and any `on_reply`, may destroy or release the `Dedicated`.
class DedicatedHandler {
 public:
  // A RESP3 push, while not streaming.
  virtual void on_push(std::string_view /*frame*/) {}
  // Every frame, pushes too, while streaming.
  virtual void on_frame(std::string_view /*frame*/) {}
  // The connection is gone, and its state with it. All units have had their replies. Destroy the `Dedicated`.
  virtual void on_closed(const Reply& failure) = 0;

 protected:
  ~DedicatedHandler() = default;
};

// A connection that one client has to itself. It is usable at once: commands wait until it is connected.
// Destroying it closes it, with no more calls to sinks or the handler.
// On Cluster it stands for one connection to each primary that its routes name.
class Dedicated {
 public:
  static constexpr std::chrono::milliseconds kForever = std::chrono::milliseconds::max();

  virtual ~Dedicated() = default;

  // As in `Router`. Unless streaming, a change of the route's database or protocol is followed.
  virtual resp::Buffer& begin(const Route& route) = 0;
  // `blocks_for` is added to the timeout.
  virtual void commit(ReplySink& sink, uint64_t tag, uint32_t commands = 1,
                      std::chrono::milliseconds blocks_for = {}) = 0;

  // For subscriptions, where a command has any number of replies. Instead of `commit`, `send` sends what was
  // written, and starts streaming: once earlier units are answered, every frame goes to `on_frame`.
  // Streaming ends with the next `commit`, which must wait until no more frames are due.
  virtual void send() = 0;

  // Shuts the sending side once what was committed is sent. Redis then answers what it can answer at once,
  // and closes, so a unit that blocks fails. Unlike closing, that does not lose an element that was just
  // popped.
  virtual void hang_up() = 0;

  // What CLIENT ID would say, once the first reply has come.
  [[nodiscard]] virtual std::optional<int64_t> client_id() const = 0;

  // How many units were split or redirected so far. Those lose the effect of a CLIENT CACHING before them.
  [[nodiscard]] virtual uint64_t reroutes() const { return 0; }

  // Keeps the connection for the next client. It must have no WATCH, subscription or tracking left, nor a
  // SELECT or HELLO that `begin` did not send. One that is broken or still owes replies is closed instead.
  static void release(std::unique_ptr<Dedicated> dedicated) { dedicated->return_to_pool(); }

 private:
  virtual void return_to_pool() = 0;
};

}  // namespace respite::upstream
