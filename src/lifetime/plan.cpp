#include "lifetime/plan.h"

#include <algorithm>

#include "config/settings.h"
#include "lifetime/planner.h"
#include "resp/writer.h"

namespace respite::lifetime {
namespace {

// The verdicts of set.lua and bound.lua, and what PTTL says of a key with no expiry.
constexpr int64_t kVerdictOutdated = 1;
constexpr int64_t kVerdictNoExpiry = 2;
constexpr int64_t kNoExpiry = -1;

}  // namespace

Plan plan(const command::Request& request, std::span<const Target> targets, const Context& context) {
  return Planner(request, targets, context).run();
}

void Plan::finish(std::span<const resp::Value> replies, resp::Buffer& out) {
  resp::Value reply;
  for (size_t i = 0; i < std::min(steps.size(), replies.size()); ++i) {
    Outcome& outcome = outcomes[steps[i].target];
    const Step::Reply kind = steps[i].reply;
    resp::Value value = replies[i];
    if (kind == Step::Reply::kLeft) outcome.without_ttl = value.integer() == kNoExpiry && !reply.is_error();
    if (kind == Step::Reply::kLeft || kind == Step::Reply::kIgnored) continue;
    if (kind == Step::Reply::kWrapped && value.is_aggregate()) {
      outcome.outdated = value[0].integer() == kVerdictOutdated;
      outcome.without_ttl = value[0].integer() == kVerdictNoExpiry;
      value = value[1];
    }
    if (!reply.is_error()) reply = value;
  }

  if (reply.is_error() || answer == Answer::kAsIs) {
    out.append(reply.frame());
  } else if (answer == Answer::kOk) {
    out.append(resp::kOk);
  } else {
    resp::write_integer(out, answer == Answer::kOneIfSet && reply.is_null() ? 0 : 1);
  }
}

Plan Planner::run() && {
  plan_.outcomes.resize(targets_.size());
  if (std::ranges::any_of(targets_, &Target::cache)) choose();
  if (!plan_.error.empty()) {
    plan_.steps.clear();
    std::ranges::fill(plan_.outcomes, Outcome{});
  }
  return std::move(plan_);
}

void Planner::choose() {
  using enum command::Id;
  switch (request_.spec->id) {
    case kSet:
      return plan_set();
    case kSetEx:
      return plan_store({.value = args_[3], .options = {.expiry = Expiry::kEx, .time = args_[2]}});
    case kPSetEx:
      return plan_store({.value = args_[3], .options = {.expiry = Expiry::kPx, .time = args_[2]}});
    case kSetNx:
      plan_.answer = Plan::Answer::kOneIfSet;
      return plan_store({.value = args_[2], .options = {.condition = Condition::kNx}});
    case kGetSet:
      return plan_store({.value = args_[2], .options = {.get = true}, .is_fill = false});
    case kMSet:
      return plan_mset();
    case kMSetEx:
      return plan_msetex();
    case kRestore:
      return plan_other_write(true);
    case kExpire:
      return plan_expire(Expiry::kEx);
    case kPExpire:
      return plan_expire(Expiry::kPx);
    case kExpireAt:
      return plan_expire(Expiry::kExAt);
    case kPExpireAt:
      return plan_expire(Expiry::kPxAt);
    case kGetEx:
      return plan_getex();
    case kPersist:
      return plan_persist();
    case kTtl:
    case kPTtl:
      return plan_ttl("pttl", request_.spec->id == kTtl);
    case kExpireTime:
    case kPExpireTime:
      return plan_ttl("pexpiretime", request_.spec->id == kExpireTime);
    case kDel:
    case kUnlink:
    case kGetDel:
    case kDelEx:
    case kDelIfEq:
    case kMove:
    case kFCall:
      return;
    default:
      if (request_.spec->writes && request_.spec->handling != command::Handling::kScript) plan_other_write();
  }
}

Step& Planner::add(uint32_t key, Step::Reply reply, std::string_view command,
                   std::initializer_list<std::string_view> after_key) {
  Step& step = plan_.steps.emplace_back();
  step.target = key;
  step.reply = reply;
  step.words.push_back(command);
  step.words.push_back(args_[request_.keys[key]]);
  step.words.insert(step.words.end(), after_key);
  return step;
}

Step& Planner::add_script(uint32_t key, Step::Reply reply, std::string_view source,
                          std::initializer_list<std::string_view> argv) {
  Step& step = add(key, reply, "eval", argv);
  step.words.insert(step.words.begin() + 1, {source, "1"});
  step.key_position = 3;
  return step;
}

std::string_view Planner::end_of_day(uint32_t key) {
  const config::Daily& daily = *cache(key).daily;
  const auto end = Calendar(daily).expiry(targets_[key].date);
  if (!end) {
    refuse(key, "the key's date is not today, tomorrow, yesterday or a day written as " + daily.format);
  } else if (*end <= std::chrono::floor<std::chrono::milliseconds>(context_.wall)) {
    refuse(key, "the key's day and its grace are over, so the value would expire at once");
  } else {
    return number(end->time_since_epoch().count());
  }
  return {};
}

void Planner::refuse(uint32_t key, std::string_view why) {
  plan_.error = resp::error_frame("ERR respite: cache '" + cache(key).name + "': " + std::string(why));
}

std::string_view Planner::number(int64_t value) {
  return plan_.made_words.emplace_front(std::to_string(value));
}

}  // namespace respite::lifetime
