#pragma once

#include <optional>
#include <string>

#include "client/link.h"
#include "client/tracking.h"

namespace respite::client {

class Session;

// A route that owns its key.
class KeptRoute {
 public:
  explicit KeptRoute(const upstream::Route& route);
  [[nodiscard]] upstream::Route get() const;

 private:
  upstream::Route route_;
  std::string stored_key_;
};

// The upstream connection that a client has to itself while it watches, tracks or blocks.
// A client whose WATCH or tracking dies with it is disconnected.
class OwnConnection {
 public:
  explicit OwnConnection(Session& session);

  Link& link() { return link_; }
  Tracking& tracking() { return tracking_; }

  // Borrows the connection. If there is none to be had, tells `done` and returns false.
  [[nodiscard]] bool open(const upstream::Route& route, const Callback& done);
  // Sends the client's own commands over the open connection. `done` gets the reply to the last.
  void send(const upstream::Route& route, std::string_view encoded, uint32_t commands, Callback done);
  // Gives the connection back if the client no longer needs it.
  void settle();
  void close();

  [[nodiscard]] bool has_state() const { return is_watching() || tracking_.is_on(); }

  // Where the watched keys are.
  std::optional<KeptRoute> watched;
  [[nodiscard]] bool is_watching() const { return watched.has_value(); }

  // Where the client is blocked.
  std::optional<KeptRoute> blocked;
  [[nodiscard]] bool is_blocked() const { return blocked.has_value(); }
  // Ends the block, if there is one, without losing an element that was just popped. Once the client has
  // left, Redis is told so in the same way, and the command fails. Otherwise it times out.
  void unblock(bool client_left);

 private:
  Session& session_;
  Link link_;
  Tracking tracking_;
};

}  // namespace respite::client
