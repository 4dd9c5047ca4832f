#include "dispatch/batch.h"

#include <optional>
#include <string>
#include <vector>

#include "dispatch/core.h"
#include "dispatch/dispatcher.h"
#include "dispatch/line.h"

namespace respite::dispatch {

struct Batch::State {
  // It is finished with its error if it has one, else by its operation, else by the plain path.
  struct Command {
    cache::Caches::Prepared prepared;
    Note plain;
    // Set until it is finished, if it may write keys that it does not name.
    const command::Spec* script = nullptr;
  };

  void end_script(Command& command) {
    if (command.script != nullptr)
      line.core.caches.end_unnamed_writes(line, *std::exchange(command.script, nullptr));
  }

  Line& line;
  std::vector<Command> commands;
  int db = 0;
  resp::Protocol protocol = resp::Protocol::kResp2;
  std::optional<std::string> first_key;
  // One for all the commands, so that they agree on which day it is.
  std::optional<lifetime::WallTime> wall;
};

Batch::Batch(Dispatcher& dispatcher) : state_(std::make_unique<State>(State{.line = *dispatcher.line_})) {}

Batch::~Batch() { abandon(); }

size_t Batch::add(const command::Request& request, resp::Buffer& wire) {
  State& state = *state_;
  Core& core = state.line.core;
  if (state.commands.empty()) {
    state.db = request.db;
    state.protocol = request.protocol;
  }
  State::Command& command = state.commands.emplace_back();
  command.prepared.error = prefix::Prefix::refusal(request);
  if (!command.prepared.error.empty()) return 0;
  if (cache::has_unnamed_writes(*request.spec)) {
    cache::Caches::begin_unnamed_writes(state.line);
    command.script = request.spec;
  }

  const config::Match match = core.match(request);
  if (match.cache == nullptr) {
    if (!state.first_key && !request.keys.empty()) state.first_key = request.args[request.keys.front()];
    core.plain.encode(request, match.untouched, wire, command.plain);
    return 1;
  }
  if (!state.wall) state.wall = core.loop.wall();
  command.prepared = core.caches.prepare(state.line, request, *state.wall, wire);
  const auto& operation = command.prepared.operation;
  if (!operation) return 0;
  if (!state.first_key) state.first_key = operation->key(0);
  return operation->parts().size();
}

void Batch::finish(size_t index, std::span<const resp::Value> replies, resp::Buffer& out) {
  Core& core = state_->line.core;
  State::Command& command = state_->commands[index];
  state_->end_script(command);
  if (!command.prepared.error.empty()) return out.append(command.prepared.error);
  if (command.prepared.operation) return command.prepared.operation->finish(replies, out);

  const std::string_view frame = replies.front().frame();
  core.plain.observe(state_->line, command.plain, frame);
  resp::Buffer stripped;
  out.append(core.wire.strip(*command.plain.spec, frame, stripped));
}

void Batch::abandon() {
  for (State::Command& command : state_->commands) state_->end_script(command);
  state_->commands.clear();
  state_->first_key.reset();
  state_->wall.reset();
}

upstream::Route Batch::route() const {
  if (!state_->first_key) return {.db = state_->db, .protocol = state_->protocol};
  return state_->line.core.wire.route(state_->db, state_->protocol, *state_->first_key);
}

}  // namespace respite::dispatch
