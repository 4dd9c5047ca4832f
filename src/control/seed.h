#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "control/inspection.h"
#include "control/services.h"
#include "dispatch/caller.h"
#include "dispatch/dispatcher.h"

namespace respite::control {

struct SeedOrder {
  int db = 0;
  std::string key;
  std::string value;
  std::optional<std::chrono::milliseconds> ttl;
  bool replace = false;
};

// One RESPITE SEED: looks at the key, writes it as a client would, and reads it back.
// `done` runs once, in a later turn. Destroy the seed after that call has returned.
class Seed final : private dispatch::Caller {
 public:
  Seed(Services& services, SeedOrder order, Done done);

 private:
  void inspect(void (Seed::*next)(const Finding&));
  void decide(const Finding& before);
  void write();
  void verify(const Finding& after);
  void fail(const std::string& problem);

  void answer(dispatch::Slot slot, std::string_view frame) override;
  void set_held(dispatch::Slot /*slot*/, bool /*held*/) override {}
  [[nodiscard]] bool has_commands_behind(dispatch::Slot /*slot*/) const override { return false; }
  void resume() override;

  Services& services_;
  SeedOrder order_;
  Done done_;
  dispatch::Dispatcher dispatcher_;
  std::optional<Inspection> inspection_;
  std::string_view outcome_ = "already published";
};

}  // namespace respite::control
