#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>

#include "client/link.h"
#include "client/session.h"
#include "net/timer.h"

namespace respite::client {

// A client's subscriptions, on a connection that carries nothing else and always speaks RESP3.
// It keeps the names itself, since on Cluster no one server knows them all. One command runs at a time.
class Subscriptions {
 public:
  enum Kind : uint8_t { kChannel, kPattern, kShard };

  explicit Subscriptions(Session& session);

  // One of the six commands that subscribe and unsubscribe.
  void run(const command::Request& request, Slot slot);
  // PING as RESP2 answers it while subscribed.
  void ping(const command::Request& request, Slot slot);
  // Calls `done` when all that was published so far has been passed on.
  void catch_up(Callback done);
  // Takes a push that another client's tracking has redirected here.
  void deliver_invalidation(resp::Value push);

  [[nodiscard]] size_t count(Kind kind) const { return names_[kind].size(); }
  [[nodiscard]] bool any() const { return count(kChannel) + count(kPattern) + count(kShard) > 0; }
  [[nodiscard]] size_t buffered() const { return name_bytes_; }

  void close();

 private:
  void prepare_other_primaries(const command::Request& request);
  void send(const command::Request& request, Kind kind, Callback done);
  void stream(const upstream::Route& route, const command::Request& request);
  [[nodiscard]] bool is_subscribed_to(std::string_view name) const;
  void await_frames(Callback done);
  void on_frame(std::string_view frame);
  void on_confirmation(std::string_view verb, std::string_view name);
  void confirm(std::string_view verb, std::string_view name_frame);
  void count_frames(size_t frames);
  void on_lost(std::string_view error);
  void forward(std::string_view push);

  Session& session_;
  Link link_;
  net::Timer timeout_;
  std::array<std::set<std::string, std::less<>>, 3> names_;
  size_t name_bytes_ = 0;

  // The command that is running.
  Callback done_;
  std::multiset<std::string, std::less<>> unconfirmed_;
  size_t frames_due_ = 0;
  size_t frames_per_command_ = 0;  // An error comes instead of all these.
  bool is_preparing_ = false;
  std::string error_;
};

}  // namespace respite::client
