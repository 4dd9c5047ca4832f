#pragma once

#include <map>
#include <memory>
#include <vector>

#include "upstream/context.h"

namespace respite::upstream {

// The connections to one server that clients borrow for themselves, and the idle ones kept for the next.
class Pool final : Connection::Owner {
 public:
  explicit Pool(Context& context) : context_(context) {}

  // An idle connection in that mode, or a new one that `borrower` will be asked to open.
  Connection& lend(Mode mode, Connection::Owner& borrower);
  // The borrower hears no more of it. It is kept only if `is_clean` and sound.
  void take_back(Connection& connection, bool is_clean);

  // For borrowed connections that wait for the server's state to be known.
  void wake();
  // No connection that exists now is lent again.
  void retire();
  // Ends the borrowed connections too.
  void abandon(const std::string& cause);
  // Closes what has been idle for long.
  void tick();
  [[nodiscard]] bool lends_nothing() const { return lent_.empty(); }

 private:
  struct Loan {
    std::unique_ptr<Connection> connection;
    bool is_retired = false;
  };

  void on_needed(Connection& /*connection*/) override {}
  void on_lost(Connection& /*connection*/, const Loss& /*loss*/) override {}
  void on_unasked(Connection& connection, std::string_view /*frame*/) override { connection.cancel(); }
  void discard(std::unique_ptr<Connection> connection);

  Context& context_;
  std::map<const Connection*, Loan> lent_;
  // Oldest first. One that has died stays until it is next looked at.
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace respite::upstream
