#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "resp/buffer.h"
#include "resp/reply.h"
#include "resp/words.h"
#include "upstream/dedicated.h"
#include "upstream/reply.h"
#include "upstream/route.h"

namespace respite::upstream {

// What happens upstream, in stream order with the replies.
class Observer {
 public:
  // The server's COMMAND reply, in RESP2, before each `on_up`.
  virtual void on_commands(resp::Value /*commands*/) {}
  // `is_up` changed; on Cluster, `on_up` also comes whenever one primary does. What `on_up` sends is ahead of
  // every client's next command on the same route.
  virtual void on_up() {}
  virtual void on_down() {}

  // A key that was read on the tracking lane changed, in any database. The name has its prefix.
  virtual void on_invalidate(std::string_view /*stored_key*/) {}
  virtual void on_flush() {}
  // Invalidations may have been missed: forget all that the tracking lane has said.
  virtual void on_tracking_lost() {}

 protected:
  ~Observer() = default;
};

// From the server's HELLO reply. Empty until the first `on_up`.
struct ServerFacts {
  std::string server;  // "redis" or "valkey"
  std::string version;
};

struct Credentials {
  std::string user;  // Empty: the default user.
  std::string password;
};

// One Redis, whether standalone, behind Sentinel or a Cluster. `make_router` in upstream/make_router.h makes
// it.
//
// Commands go in units: `begin`, append the encoded commands, `commit`, with no other call in between. Each
// unit gets exactly one `on_reply`, never from inside `commit`, and the sink must live until then. Destroying
// the router drops the replies still owed. Units with the same route take effect, and are answered, in commit
// order. On Cluster, units for different keys, and one that spans slots, may be answered in any order.
class Router {
 public:
  using Callback = std::function<void(const Reply&)>;

  virtual ~Router() = default;

  // The buffer may already hold other units: only append.
  virtual resp::Buffer& begin(const Route& route) = 0;
  // A unit of several commands, such as MULTI to EXEC, delivers only its last reply. On Cluster, a unit that
  // is one MGET, MSET, DEL, UNLINK, EXISTS or TOUCH may span slots.
  virtual void commit(ReplySink& sink, uint64_t tag, uint32_t commands = 1) = 0;

  // One command, off the plain path: these allocate.
  void call(const Route& route, resp::Args args, Callback done);
  void call(const Route& route, std::initializer_list<std::string_view> args, Callback done) {
    call(route, resp::Args(args.begin(), args.size()), std::move(done));
  }
  // `commit` with a function for a sink.
  void commit_call(Callback done, uint32_t commands = 1);
  // Sends the command to every primary. The replies are in shard order.
  void broadcast(Route route, resp::Args args, std::function<void(std::span<const Reply>)> done);
  // Answers OK if the database can be used, and otherwise with Redis's own error or a failure.
  void select(int db, resp::Protocol protocol, Callback done);

  // Null when `limits.dedicated` are in use. The handler outlives the result, and so does the router.
  virtual std::unique_ptr<Dedicated> acquire(const Route& route, DedicatedHandler& handler) = 0;

  // Leaves replies and pushes unread until it is called with false. No timeout counts that time.
  virtual void pause_reading(bool paused) = 0;

  // While it is not up, units fail at once. The exception is the first attempt to connect, which they wait
  // for.
  [[nodiscard]] virtual bool is_up() const = 0;
  // The failure that a unit gets while it is not up.
  [[nodiscard]] virtual Reply outage() const = 0;
  // Calls `done`, in a later turn, once the first attempt to connect has succeeded or failed.
  virtual void when_first_attempt_ends(std::function<void()> done) = 0;

  [[nodiscard]] virtual bool is_cluster() const = 0;
  // The number of primaries, at least 1. They are numbered by address, so moving slots renumbers none.
  [[nodiscard]] virtual size_t shard_count() const = 0;
  [[nodiscard]] virtual size_t shard_of(Key key) const = 0;
  // A checksum of which primary has which number, the same in every sidecar. Whoever walks the primaries one
  // by one would skip some by going on after it has changed.
  [[nodiscard]] virtual uint32_t numbering() const = 0;

  // Whether every open connection of the tracking lane was heard from within the last second. They open on
  // first use.
  [[nodiscard]] virtual bool tracking_fresh() const = 0;

  // An observer stays until it is removed, and neither is done from inside one of its calls.
  virtual void add_observer(Observer& observer) = 0;
  virtual void remove_observer(Observer& observer) = 0;

  [[nodiscard]] virtual const ServerFacts& server() const = 0;
  // As last read. The password is empty when there is none.
  [[nodiscard]] virtual const Credentials& credentials() const = 0;

 private:
  class Calls;

  // Shared, so that this header needs no definition of it.
  std::shared_ptr<Calls> calls_;
};

}  // namespace respite::upstream
