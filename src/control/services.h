#pragma once

#include <memory>
#include <string>

#include "control/control.h"

namespace respite::control {

// The rest of Respite, as the parts of this folder use it. `Control` owns it.
struct Services {
  net::Loop& loop;
  upstream::Router& router;
  const command::Table& table;
  dispatch::Engine& engine;
  metrics::Registry& registry;
  std::string environment;
  std::shared_ptr<const config::Policies> policies;
};

}  // namespace respite::control
