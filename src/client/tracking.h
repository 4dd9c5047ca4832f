#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/link.h"
#include "client/reply_queue.h"
#include "command/spec.h"

namespace respite::client {

class Session;

// A client's CLIENT TRACKING. While it is on, the client's commands go over its own connection.
//
// REDIRECT names a client of this sidecar, which Redis does not know. Redis sends to a second connection
// instead, the inbox, and its invalidations are passed on from here.
class Tracking {
 public:
  explicit Tracking(Session& session);

  // CLIENT TRACKING, TRACKINGINFO, GETREDIR or CACHING.
  void run(const command::Request& request, Slot slot);

  [[nodiscard]] bool is_on() const { return on_; }
  // As CLIENT GETREDIR says it.
  [[nodiscard]] int64_t redirect() const { return on_ ? options_.redirect : -1; }

  // Sends a pending CLIENT CACHING to the server that gets the next command.
  void before_command(const upstream::Route& route);
  // Answers a HELLO once Redis sends invalidations in the client's new protocol.
  void follow_hello(Slot slot, std::string reply);
  void on_push(std::string_view frame);
  // Disconnects the client, and the one that it redirects to.
  void on_lost(std::string_view error);
  void forget();

  // Names that the client must keep no copy of, since Redis would not invalidate them.
  struct Untrackable {
    // Redis cannot tell when `today` or a key in a namespace comes to mean another key.
    std::vector<std::string> aliases;
    // Only if Cluster splits or redirects the command, which parts it from its CLIENT CACHING YES.
    std::vector<std::string> opted_in;
    uint64_t reroutes_before = 0;
  };
  // Collect them from each command before it is sent, and invalidate them right after its reply.
  void find_untrackable(const command::Request& request, Untrackable& untrackable) const;
  void invalidate(const Untrackable& untrackable);

 private:
  struct Options {
    int64_t redirect = 0;
    size_t redirect_at = 0;  // The position of its id among the arguments.
    bool opt_in = false;
    bool opt_out = false;
  };

  static Options read_options(resp::Args args);
  void switch_tracking(const command::Request& request, Slot slot);
  void send_to_primaries(const command::Request& request, const Options& options,
                         const std::vector<std::string>& inbox_ids, Slot slot);
  void end_switch(Slot slot, std::string_view reply);
  void describe(const command::Request& request, Slot slot);
  void pass_on(std::string_view frame);
  void send_to_redirect(std::string_view push);

  Session& session_;
  Link inbox_;
  bool on_ = false;
  Options options_;
  std::string_view pending_caching_;
};

}  // namespace respite::client
