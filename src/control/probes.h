#pragma once

#include <functional>
#include <list>
#include <string>

#include "control/inspection.h"
#include "control/services.h"
#include "net/timer.h"

namespace respite::control {

// Checks the keys listed under `probes`, in database 0, and keeps their states in the registry.
// A key that could not be checked has no state.
class Probes {
 public:
  explicit Probes(Services& services);

  void reloaded();

 private:
  void check_all();
  void record(const std::string& probe, const Finding& finding);
  [[nodiscard]] bool is_listed(const std::string& probe) const;

  Services& services_;
  net::Timer timer_;
  std::list<Inspection> round_;
  size_t unanswered_ = 0;
};

}  // namespace respite::control
