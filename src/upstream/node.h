#pragma once

#include <optional>
#include <string>

#include "upstream/context.h"
#include "upstream/multiplexer.h"
#include "upstream/pool.h"

namespace respite::upstream {

// One server: its connections, and whether it can be used. A connection of its own, which carries no client's
// commands, checks the server before it counts as up and pings it from then on.
class Node final : Connection::Owner, ReplySink {
 public:
  enum class State : uint8_t {
    kChecking,  // Units wait for the outcome.
    kUp,
    kDown,  // Units fail at once, while checks go on in the background.
  };

  class Listener {
   public:
    // After every check. `commands` is the COMMAND reply.
    virtual void on_passed(Node& node, const Greeting& greeting, resp::Value commands) = 0;
    // After every failure, before the units hear of it.
    virtual void on_failed(Node& node) = 0;

   protected:
    ~Listener() = default;
  };

  // It waits in kChecking for `move_to`.
  Node(Context& context, Listener& listener);

  // Starts using that address. What is in flight to another one fails.
  void move_to(const net::Address& address);
  // Fails everything on the shared connections, and starts checking.
  void go_down(const std::string& cause);
  // Fails everything, borrowed connections too, and stays down for good.
  void retire(const std::string& cause);
  // A write met a replica, so the name may lead to another server by now.
  void on_read_only() override;
  // Answers `Owner::on_needed`. False means that the connection's units must fail with `outage`.
  bool serve(Connection& connection);

  Multiplexer& shared() { return shared_; }
  [[nodiscard]] const Multiplexer& shared() const { return shared_; }
  Pool& pool() { return pool_; }

  [[nodiscard]] State state() const { return state_; }
  // Whether the last check passed, with no failure since.
  [[nodiscard]] bool is_up() const { return is_up_; }
  // Up, and not late with a ping.
  [[nodiscard]] bool is_prompt() const;
  // Why it is down.
  [[nodiscard]] const std::string& outage() const { return outage_; }
  [[nodiscard]] const std::optional<net::Address>& address() const { return address_; }
  [[nodiscard]] std::string name() const;

 private:
  enum Step : uint8_t { kPing, kCommands };

  void on_needed(Connection& connection) override;
  void on_lost(Connection& connection, const Loss& loss) override;
  void on_reply(uint64_t step, const Reply& reply) override;

  void stop_serving();
  void check();
  void knock();
  void ask(Step step, std::string_view command);
  [[nodiscard]] std::string objection_to(const Greeting& greeting) const;
  void pass(resp::Value commands);
  void tick();

  Context& context_;
  Listener& listener_;
  std::optional<net::Address> address_;
  State state_ = State::kChecking;
  bool is_up_ = false;
  std::string outage_ = "not connected yet";

  Multiplexer shared_;
  Pool pool_;
  Connection monitor_;
  net::Timer next_check_;
  std::unique_ptr<net::Connecting> knock_;
  net::Timer next_knock_;
  net::Timer next_tick_;
  // Where the name led at the last check that passed.
  std::optional<net::Address> peer_;
  bool met_replica_ = false;
  bool is_retired_ = false;
  int recent_failures_ = 0;
  net::Clock::time_point check_started_;
};

}  // namespace respite::upstream
