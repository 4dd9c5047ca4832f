#include "dispatch/dispatcher.h"

#include <limits>

#include "dispatch/core.h"
#include "dispatch/engine.h"
#include "dispatch/line.h"

namespace respite::dispatch {
namespace {

// Keeps the line's earlier reads from being overtaken by its next command.
void make_way(Line& line) {
  if (line.hold) line.core.plain.end_hold(line);
  if (!line.reads.empty()) cache::Caches::before_command(line);
}

}  // namespace

Dispatcher::Dispatcher(Engine& engine, Caller& caller, uint64_t client_id)
    : line_(std::make_unique<Line>(*engine.core_, caller, client_id)) {}

Dispatcher::~Dispatcher() { hang_up(); }

bool Dispatcher::ready(const command::Request& request) {
  Core& core = line_->core;
  naming::Resolver& resolver = core.caches.resolver();
  if (!resolver.has_namespaces() || core.match(request).cache == nullptr) return true;
  if (!line_->resume) {
    line_->resume = std::make_shared<std::function<void()>>([&caller = line_->caller] { caller.resume(); });
  }
  return resolver.ready(request, line_->resume);
}

void Dispatcher::submit(Slot slot, const command::Request& request) {
  Line& line = *line_;
  make_way(line);
  if (const std::string_view refusal = prefix::Prefix::refusal(request); !refusal.empty()) {
    return line.answer_plain(slot, refusal);
  }
  const config::Match match = line.core.match(request);
  if (match.cache != nullptr) return line.core.caches.submit(line, slot, request);
  line.core.plain.submit(line, slot, request, match.untouched);
}

void Dispatcher::interrupt() {
  make_way(*line_);
  cache::Reads::note_reply(*line_, std::numeric_limits<Slot>::max(), {});
}

void Dispatcher::hang_up() {
  if (std::exchange(line_->gone, true)) return;
  line_->core.plain.hang_up(*line_);
  line_->core.caches.hang_up(*line_);
}

}  // namespace respite::dispatch
