#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "client/reply_queue.h"
#include "client/services.h"
#include "client/watch_guard.h"
#include "dispatch/dispatcher.h"

namespace respite::client {

class Connection;
class OwnConnection;
class Subscriptions;
class Transaction;

// What Redis would know about the client.
struct Profile {
  uint64_t id = 0;
  int db = 0;
  resp::Protocol protocol = resp::Protocol::kResp2;
  bool authenticated = false;
  const command::Spec* last_command = nullptr;
  net::Clock::time_point connected;
  net::Clock::time_point last_active;
  std::string name;
  std::string library;
  std::string library_version;

  [[nodiscard]] upstream::Route route() const { return {.db = db, .protocol = protocol}; }
};

// One client's state, and the choice of who takes each of its commands. Whoever takes one answers its slot
// exactly once, and the session lives until then.
//
// Most commands are pipelined. One that changes the client's state or its upstream connection runs alone:
// after all earlier ones are answered, and before any later one starts.
class Session {
 public:
  Session(Shared& shared, Connection& connection, uint64_t id);
  ~Session();

  // Returns false if the command has to wait. It is then offered again after each answer or `resume`.
  bool run(resp::Args args);

  void answer(Slot slot, std::string_view frame);
  // A callback that answers the slot with the reply as it is.
  upstream::Router::Callback answerer(Slot slot);

  // Sends commands that tracking must see: over the client's own connection while it is on, else a shared
  // one.
  void send(const upstream::Route& route, std::string_view encoded, uint32_t commands,
            upstream::Router::Callback done);

  // These are made on first use.
  OwnConnection& own();
  Subscriptions& subscriptions();

  [[nodiscard]] bool is_subscribed() const;
  [[nodiscard]] bool is_blocked() const;
  [[nodiscard]] bool is_watching() const;
  [[nodiscard]] bool is_tracking() const { return tracking_redirect() >= 0; }
  // As CLIENT GETREDIR says it.
  [[nodiscard]] int64_t tracking_redirect() const;
  [[nodiscard]] size_t buffered() const;

  // No more requests will come, so nothing may wait for other clients any longer.
  void stop_waiting(bool client_left);
  [[nodiscard]] bool client_left() const { return input_ == Input::kClientLeft; }
  [[nodiscard]] bool is_draining() const { return input_ == Input::kDraining; }
  // Ends the transaction, the WATCH, the subscriptions and tracking.
  void forget_state();
  // The connection is closing. May be called repeatedly.
  void let_go();

  Shared& shared;
  Connection& connection;
  Profile profile;
  dispatch::Dispatcher dispatcher;
  std::unique_ptr<Transaction> transaction;  // From MULTI on.
  WatchGuard watch_guard{*this};

 private:
  enum class Input : uint8_t { kOpen, kClientLeft, kDraining };

  [[nodiscard]] bool has_own_state() const;
  [[nodiscard]] std::string rejection(const command::Spec* spec, resp::Args args);
  [[nodiscard]] bool runs_alone(const command::Request& request) const;
  Slot open_slot(const command::Spec* spec);
  bool reject(const command::Spec* spec, std::string_view error);
  bool run_special(const command::Request& request);
  void start(const command::Request& request, Slot slot);
  void start_connection_command(const command::Request& request, Slot slot);

  std::unique_ptr<OwnConnection> own_;
  std::unique_ptr<Subscriptions> subscriptions_;
  bool running_alone_ = false;
  Input input_ = Input::kOpen;
  bool gone_ = false;
};

}  // namespace respite::client
