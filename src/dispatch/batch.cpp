#include "dispatch/batch.h"

#include <optional>
#include <string>
#include <vector>

#include "dispatch/core.h"
#include "dispatch/dispatcher.h"
#include "dispatch/line.h"

namespace respite::dispatch {

struct Batch::State {
  // One of these says how the command is finished.
  struct Command {
    std::string_view refusal;
    Note plain;
  };

  Line& line;
  std::vector<Command> commands;
  int db = 0;
  resp::Protocol protocol = resp::Protocol::kResp2;
  std::optional<std::string> first_key;
};

Batch::Batch(Dispatcher& dispatcher) : state_(std::make_unique<State>(State{.line = *dispatcher.line_})) {}

Batch::~Batch() = default;

size_t Batch::add(const command::Request& request, resp::Buffer& wire) {
  Core& core = state_->line.core;
  if (state_->commands.empty()) {
    state_->db = request.db;
    state_->protocol = request.protocol;
  }
  State::Command& command = state_->commands.emplace_back();
  command.refusal = prefix::Prefix::refusal(request);
  if (!command.refusal.empty()) return 0;

  if (!state_->first_key && !request.keys.empty()) state_->first_key = request.args[request.keys.front()];
  core.plain.encode(request, core.match(request).untouched, wire, command.plain);
  return 1;
}

void Batch::finish(size_t index, std::span<const resp::Value> replies, resp::Buffer& out) {
  Core& core = state_->line.core;
  State::Command& command = state_->commands[index];
  if (!command.refusal.empty()) {
    out.append(command.refusal);
    return;
  }
  const std::string_view frame = replies.front().frame();
  core.plain.observe(state_->line, command.plain, frame);
  resp::Buffer stripped;
  out.append(core.wire.strip(*command.plain.spec, frame, stripped));
}

void Batch::abandon() {
  state_->commands.clear();
  state_->first_key.reset();
}

upstream::Route Batch::route() const {
  if (!state_->first_key) return {.db = state_->db, .protocol = state_->protocol};
  return state_->line.core.wire.route(state_->db, state_->protocol, *state_->first_key);
}

}  // namespace respite::dispatch
