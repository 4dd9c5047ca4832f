#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "command/table.h"
#include "config/settings.h"
#include "control/control.h"
#include "dispatch/engine.h"
#include "metrics/registry.h"
#include "net/loop.h"
#include "prefix/prefix.h"
#include "upstream/router.h"

namespace respite::client {

class Server;

// The parts of the process that every client uses. They outlive the server.
struct Services {
  net::Loop& loop;
  const config::Settings& settings;
  metrics::Registry& registry;
  const command::Table& table;
  const prefix::Prefix& prefix;
  upstream::Router& router;
  dispatch::Engine& engine;
  control::Control& control;
};

// The same, with what clients have learnt for each other.
struct Shared : Services {
  Server& server;
  // SELECT needs no round trip up to here, so it also works during an outage.
  int highest_valid_db = 0;
  // The last DBSIZE of each database, which INFO repeats.
  std::map<int, int64_t> db_sizes;
  // The key positions of the request being run.
  std::vector<uint32_t> key_positions;
  std::vector<metrics::CommandCounters*> counters_by_index;

  metrics::CommandCounters& counters(const command::Spec& spec) {
    if (spec.index >= counters_by_index.size()) counters_by_index.resize(table.size());
    metrics::CommandCounters*& found = counters_by_index[spec.index];
    if (found == nullptr) found = &registry.command(spec.name);
    return *found;
  }
};

}  // namespace respite::client
