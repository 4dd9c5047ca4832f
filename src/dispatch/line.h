#pragma once

#include <optional>

#include "coalesce/flights.h"
#include "dispatch/caller.h"

namespace respite::dispatch {

struct Core;

// One client connection, as the paths of its commands see it.
class Line final {
 public:
  Line(Core& engine, Caller& client, coalesce::ClientId client_id)
      : core(engine), caller(client), id(client_id) {}

  void answer(Slot slot, std::string_view frame) { caller.answer(slot, frame); }

  Core& core;
  Caller& caller;
  const coalesce::ClientId id;
  bool gone = false;
  // Outside `caches` only a connection's last command is ever held.
  std::optional<coalesce::Flights::HoldId> hold;
};

}  // namespace respite::dispatch
