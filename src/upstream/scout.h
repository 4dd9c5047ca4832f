#pragma once

#include <functional>
#include <string>
#include <vector>

#include "upstream/connection.h"

namespace respite::upstream {

// Asks where the primaries are. Several servers know, Sentinels or a Cluster's nodes: it stays connected to
// one in RESP3, and turns to the next when that one fails or gives an answer that is of no use.
class Scout final : Connection::Owner, ReplySink {
 public:
  class Listener {
   public:
    // Returns what is wrong with the answer, or nothing.
    virtual std::string on_answer(resp::Value answer, const net::Address& from) = 0;
    // Every server was tried. Call `ask` again to go on.
    virtual void on_no_answer(const std::string& cause) = 0;
    virtual void on_push() {}

   protected:
    ~Listener() = default;
  };

  // `channel`, unless empty, is subscribed to on each connection.
  Scout(net::Loop& loop, Dialer& dialer, std::chrono::milliseconds timeout, Listener& listener,
        std::vector<std::string> question, std::string channel = {});

  // Does nothing while a question is open. `servers` must not be empty.
  void ask(const std::vector<net::Address>& servers);
  // The next question goes to another server, since this one's view may be out of date.
  void distrust() { is_distrusted_ = true; }

 private:
  void on_needed(Connection& connection) override;
  void on_lost(Connection& connection, const Loss& loss) override;
  void on_unasked(Connection& connection, std::string_view frame) override;
  void on_reply(uint64_t tag, const Reply& reply) override;

  void turn_to_next();
  void put_question();
  void give_up_on_server(const std::string& cause);

  Dialer& dialer_;
  Listener& listener_;
  std::chrono::milliseconds timeout_;
  std::vector<std::string> question_;
  std::string channel_;
  Connection connection_;
  std::vector<net::Address> servers_;
  net::Address current_;
  size_t next_ = 0;
  size_t tries_left_ = 0;
  bool is_distrusted_ = false;
  bool is_patient_ = false;
};

}  // namespace respite::upstream
