#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cache/client.h"
#include "cache/reads.h"
#include "coalesce/flights.h"
#include "dispatch/caller.h"

namespace respite::dispatch {

struct Core;

// One client connection, as the paths of its commands see it.
class Line final : public cache::Client {
 public:
  Line(Core& engine, Caller& its_caller, coalesce::ClientId client_id)
      : Client(client_id), core(engine), caller(its_caller) {}

  void answer(Slot slot, std::string_view frame) override { caller.answer(slot, frame); }
  void set_held(Slot slot, bool held) override { caller.set_held(slot, held); }

  // For a command with no key in `caches`.
  void answer_plain(Slot slot, std::string_view frame) {
    if (!reads.empty()) cache::Reads::note_reply(*this, slot, {});
    answer(slot, frame);
  }

  Core& core;
  Caller& caller;
  // Outside `caches` only a connection's last command is ever held.
  std::optional<coalesce::Flights::HoldId> hold;
  // Made when the client first has to wait for a namespace's version.
  std::shared_ptr<std::function<void()>> resume;
};

}  // namespace respite::dispatch
