#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace respite::upstream {

enum class Failure : uint8_t { kNone, kNotSent, kMayHaveRun };

// Redis's own errors are replies like any other. A failure means that Redis gave none, and `frame` is then an
// error that is ready for the client. The bytes are valid only during the call that delivers them.
struct Reply {
  std::string_view frame;
  Failure failure = Failure::kNone;
  // When a unit of several commands ends in an error: the first error before that, such as the one that made
  // EXEC abort.
  std::string_view first_error;
  // Only inside upstream/, on Cluster: the unit's own bytes, for a redirect. The next command makes them
  // stale.
  std::string_view request;

  [[nodiscard]] bool failed() const { return failure != Failure::kNone; }
};

// The error that a client gets in place of a reply.
std::string failure_frame(std::string_view cause, Failure failure);

class ReplySink {
 public:
  // It may send more commands.
  virtual void on_reply(uint64_t tag, const Reply& reply) = 0;

 protected:
  ~ReplySink() = default;
};

// For commands whose reply nobody needs.
ReplySink& discard_reply();

}  // namespace respite::upstream
