#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "cache/reads.h"
#include "cache/sent_operation.h"
#include "cache/shared.h"
#include "net/timer.h"

namespace respite::cache {

// The way of commands with a key in `caches`. It connects Leases to Redis, the clock and the clients.
class Caches final : upstream::Observer, net::Deferred {
 public:
  Caches(net::Loop& loop, Wire wire, metrics::Registry& registry, size_t local_limit,
         std::shared_ptr<const config::Policies> policies, OnPlainWrite on_plain_write);
  ~Caches();

  void reload(std::shared_ptr<const config::Policies> policies);

  // The Resolver must be `ready` for the request, here and in `prepare`.
  void submit(Client& client, Slot slot, const command::Request& sent);

  // For a command that the client sends itself: appends what it becomes to `out`.
  struct Prepared {
    // Null if there is an error.
    std::unique_ptr<Operation> operation;
    std::string error;
  };
  Prepared prepare(Client& client, const command::Request& sent, lifetime::WallTime wall, resp::Buffer& out);

  // Around any command that `has_unnamed_writes`, from sending it until before its client is answered.
  static void begin_unnamed_writes(Client& client) { ++client.scripts_in_flight; }
  void end_unnamed_writes(Client& client, const command::Spec& spec);

  // Call before each command of a client that has `reads`.
  static void before_command(const Client& client) { client.reads.back()->before_any_command(); }
  void hang_up(Client& client);
  void flushed(std::optional<int> db);
  void drain();
  [[nodiscard]] bool is_idle() const { return records_.is_idle() && deletes_.is_idle(); }

  [[nodiscard]] naming::Resolver& resolver() { return resolver_; }
  [[nodiscard]] std::span<const std::shared_ptr<coalesce::Policy>> policies() const {
    return shared_.per_cache;
  }

 private:
  void send(SentOperation::Origin origin, const command::Request& sent, const command::Request& request,
            lifetime::WallTime wall);

  void run_deferred() override;
  void on_up() override { deletes_.send_owed(); }
  void on_invalidate(std::string_view stored_key) override;
  void on_flush() override;
  void on_tracking_lost() override { on_flush(); }

  naming::Resolver resolver_;
  mirror::Mirror mirror_;
  Records records_;
  coalesce::Leases leases_;
  Deletes deletes_;
  Shared shared_;
  Reads reads_;
  net::Timer timer_;
  // Last, since abandoning an operation uses all of the above.
  std::list<SentOperation> operations_;
};

}  // namespace respite::cache
