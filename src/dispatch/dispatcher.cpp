#include "dispatch/dispatcher.h"

#include "dispatch/core.h"
#include "dispatch/engine.h"
#include "dispatch/line.h"

namespace respite::dispatch {

Dispatcher::Dispatcher(Engine& engine, Caller& caller, uint64_t client_id)
    : line_(std::make_unique<Line>(*engine.core_, caller, client_id)) {}

Dispatcher::~Dispatcher() { hang_up(); }

bool Dispatcher::ready(const command::Request& /*request*/) { return true; }

void Dispatcher::submit(Slot slot, const command::Request& request) {
  Core& core = line_->core;
  if (line_->hold) core.plain.end_hold(*line_);
  if (const std::string_view refusal = prefix::Prefix::refusal(request); !refusal.empty()) {
    line_->answer(slot, refusal);
    return;
  }
  core.plain.submit(*line_, slot, request, core.match(request).untouched);
}

void Dispatcher::interrupt() {
  if (line_->hold) line_->core.plain.end_hold(*line_);
}

void Dispatcher::hang_up() {
  if (std::exchange(line_->gone, true)) return;
  line_->core.plain.hang_up(*line_);
}

}  // namespace respite::dispatch
