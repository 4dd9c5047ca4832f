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

  // Redis cannot tell when `today` or a key in a namespace comes to mean another key, so the client must keep
  // no copy of those. Collect them from each command, and invalidate them right after its reply.
  void find_untrackable(const command::Request& request, std::vector<std::string>& names) const;
  void invalidate(const std::vector<std::string>& names);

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
