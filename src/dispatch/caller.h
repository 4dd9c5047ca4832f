#pragma once

#include <cstdint>
#include <string_view>

namespace respite::dispatch {

// A command's place in its client's reply queue. Each command's is one more than the previous one's.
using Slot = uint64_t;

// The client, as its dispatcher sees it. None of these calls back into the dispatcher before it returns.
class Caller {
 public:
  // The final reply, with bare names. It comes exactly once for each submitted slot, in any order, also
  // after the client has left, and may come from inside `submit`.
  virtual void answer(Slot slot, std::string_view frame) = 0;
  // A held read waits for another client rather than for Redis, so it does not count as in flight.
  virtual void set_held(Slot slot, bool held) = 0;
  // Whether the client has sent anything after that command.
  [[nodiscard]] virtual bool has_commands_behind(Slot slot) const = 0;
  // What made `ready` return false is over: ask again.
  virtual void resume() = 0;

 protected:
  ~Caller() = default;
};

}  // namespace respite::dispatch
