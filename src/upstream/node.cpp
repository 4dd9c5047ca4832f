#include "upstream/node.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "resp/writer.h"

namespace respite::upstream {
namespace {

using namespace std::chrono_literals;

constexpr auto kTickInterval = 250ms;
constexpr auto kPingInterval = 500ms;
constexpr auto kLatePing = 1s;
constexpr auto kRetryStep = 25ms;
constexpr int kMostRetrySteps = 12;
// A check that went into a black hole must not hide the server's return for a whole timeout, yet a slow
// server must get all of it. So the check goes on, and starts over only if a later connection is answered
// first.
constexpr auto kKnockInterval = 600ms;
// A replica that is used on purpose answers READONLY all day.
constexpr auto kReadOnlyCheckInterval = 500ms;

}  // namespace

Node::Node(Context& context, Listener& listener)
    : context_(context),
      listener_(listener),
      shared_(context, *this),
      pool_(context),
      monitor_(context.loop, *this, {.timeout = context.settings.timeout}),
      next_check_(context.loop, [this] { check(); }),
      next_knock_(context.loop, [this] { knock(); }),
      next_tick_(context.loop, [this] { tick(); }) {
  next_tick_.start_after(kTickInterval);
}

std::string Node::name() const { return address_ ? address_->text() : context_.settings.primary_name; }

void Node::move_to(const net::Address& address) {
  if (address_ == address) return;
  if (address_) {
    const std::string cause = "the primary is now " + address.text();
    pool_.abandon(cause);
    go_down(cause);
  }
  address_ = address;
  next_check_.start_after(0ms);
}

bool Node::serve(Connection& connection) {
  if (state_ == State::kUp) connection.open(context_.dialer, *address_);
  return state_ != State::kDown;
}

void Node::retire(const std::string& cause) {
  is_retired_ = true;
  outage_ = cause;
  next_check_.cancel();
  pool_.abandon(cause);
  stop_serving();
  shared_.fail(cause);
}

void Node::stop_serving() {
  state_ = State::kDown;
  is_up_ = false;
  monitor_.cancel();
  pool_.retire();
  pool_.wake();
}

void Node::go_down(const std::string& cause) {
  if (is_retired_) return shared_.fail(cause);
  const bool is_news = state_ != State::kDown || cause != outage_;
  outage_ = cause;
  if (is_news) spdlog::error("upstream {} is unavailable: {}", name(), outage_);
  stop_serving();
  if (address_) next_check_.start_after(recent_failures_ * kRetryStep);
  recent_failures_ = std::min(recent_failures_ + 1, kMostRetrySteps);
  listener_.on_failed(*this);
  shared_.fail(std::string(outage_));
}

void Node::on_read_only() {
  if (state_ != State::kUp || std::exchange(met_replica_, true)) return;
  next_check_.start_at(check_started_ + kReadOnlyCheckInterval);
}

void Node::check() {
  check_started_ = context_.loop.now();
  monitor_.cancel();
  ask(kPing, "PING");
  knock_.reset();
  next_knock_.start_after(kKnockInterval);
}

void Node::knock() {
  knock_.reset();
  if (state_ == State::kUp || monitor_.is_idle()) return;
  next_knock_.start_after(kKnockInterval);
  knock_ = context_.dialer.dial(*address_, {}, [this, started = context_.loop.now()](const Dialled& dialled) {
    const bool is_overtaken = state_ != State::kUp && !monitor_.is_idle() && monitor_.last_heard() < started;
    if (dialled.stream && is_overtaken) next_check_.start_after(0ms);
  });
}

void Node::ask(Step step, std::string_view command) {
  resp::write_command(monitor_.begin(), {command});
  monitor_.commit(*this, step);
}

void Node::on_needed(Connection& connection) { connection.open(context_.dialer, *address_); }

void Node::on_lost(Connection& connection, const Loss& loss) {
  if (loss.kind != Loss::Kind::kClosed || state_ != State::kUp || !connection.carry_over()) {
    return go_down(loss.cause);
  }
  // It may be only this connection that was closed, so nobody fails before a check has.
  state_ = State::kChecking;
  next_check_.start_at(check_started_ + kRetryStep);
}

void Node::on_reply(uint64_t step, const Reply& reply) {
  const resp::Value value(reply.frame);
  if (value.is_error()) {
    return go_down((step == kPing ? "it answered PING with: " : "it answered COMMAND with: ") +
                   std::string(value.text()));
  }
  if (step == kCommands) return pass(value);

  if (const std::string objection = objection_to(monitor_.greeting()); !objection.empty())
    return go_down(objection);
  if (state_ == State::kUp && monitor_.greeting().is_replica) {
    met_replica_ = false;
    return;
  }
  ask(kCommands, "COMMAND");
}

std::string Node::objection_to(const Greeting& greeting) const {
  const config::Topology topology = context_.settings.topology;
  if (greeting.mode == "sentinel") return "it is a Sentinel: use a redis+sentinel:// URL";
  if (greeting.mode == "cluster" && topology != config::Topology::kCluster) {
    return "it is part of a Cluster: use a redis+cluster:// URL";
  }
  return greeting.is_replica && topology != config::Topology::kStandalone ? "it is a replica" : "";
}

void Node::pass(resp::Value commands) {
  const Greeting& greeting = monitor_.greeting();
  // Units that were committed during the outage stay failed, or they would overtake what observers send now.
  if (state_ == State::kDown) shared_.fail(std::string(outage_));
  if ((met_replica_ || !is_up_) && peer_ && peer_ != greeting.peer)
    pool_.abandon("the primary is now " + greeting.peer.text());
  if (std::exchange(met_replica_, false)) {
    shared_.renew();
    pool_.retire();
  }
  peer_ = greeting.peer;
  if (!is_up_)
    spdlog::info("upstream {} is up: {} {}", name(), greeting.facts.server, greeting.facts.version);
  state_ = State::kUp;
  is_up_ = true;
  listener_.on_passed(*this, greeting, commands);
  shared_.wake();
  pool_.wake();
}

bool Node::is_prompt() const {
  return state_ == State::kUp && context_.loop.now() - monitor_.last_heard() < kLatePing;
}

void Node::tick() {
  next_tick_.start_after(kTickInterval);
  shared_.tick();
  pool_.tick();
  if (state_ != State::kUp || !monitor_.is_idle()) return;
  if (context_.loop.now() - monitor_.last_heard() < kPingInterval - kTickInterval / 2) return;
  recent_failures_ = 0;
  monitor_.tell({"PING"});
}

}  // namespace respite::upstream
