#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace respite::config {
struct Cache;
}
namespace respite::net {
class Loop;
}
namespace respite::upstream {
class Router;
}

namespace respite::mirror {

struct Copy {
  std::string_view frame;  // The reply to a GET, in either protocol. Valid until the next call.
  // Until Redis expires the key, `stale_for` included. The maximum for a key with no expiry.
  std::chrono::milliseconds left;
};

// The local copies, kept coherent with Redis by CLIENT TRACKING. It observes the router itself, must
// outlive the router's replies, and costs nothing until the first `observe_read`.
// Keys are as stored, less the prefix. Only keys of `local` caches need be reported.
class Mirror {
 public:
  Mirror(net::Loop& loop, upstream::Router& router, std::string prefix, size_t limit);
  ~Mirror();

  // A copy that is fresh and strictly before its deadline. Do not ask for a client whose own script is
  // still in flight: the script may be about to write the key.
  std::optional<Copy> lookup(const config::Cache& cache, int db, std::string_view key);
  // For `on_outage: stale`: a copy, fresh or not, before its final deadline.
  std::optional<Copy> stale(int db, std::string_view key);

  // After `lookup` found nothing, report Redis's reply for that key, nil included. If the key is worth
  // keeping, a copy is fetched in the background.
  void observe_read(const config::Cache& cache, int db, std::string_view key, std::string_view frame);

  // Around every write, from before it is sent until before its reply or failure is handed on.
  using Write = size_t;
  [[nodiscard]] Write begin_write(std::string_view key);
  void end_write(Write write);

  // Call before handing on the reply of something that may have written keys it did not name: a script,
  // or a FLUSHDB. No copy is fresh until the invalidations that it caused have arrived.
  void fence();
  // Drops every copy: for a reload, or a write that Redis sends no invalidations for, such as SWAPDB.
  void clear();

  [[nodiscard]] size_t bytes() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace respite::mirror
