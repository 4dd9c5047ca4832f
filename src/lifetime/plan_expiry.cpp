#include <algorithm>
#include <vector>

#include "command/keys.h"
#include "config/settings.h"
#include "lifetime/planner.h"

namespace respite::lifetime {
namespace {

constexpr std::string_view kBoundScript =
#include "lifetime/bound.lua.inc"
    ;
constexpr std::string_view kShiftScript =
#include "lifetime/shift.lua.inc"
    ;
// Lua cannot pass 8,000 arguments to a command.
constexpr size_t kMostScriptWords = 7900;
constexpr std::string_view kTtlScript =
#include "lifetime/ttl.lua.inc"
    ;

bool alters_expiries(const config::Cache& cache) {
  return cache.max_age || cache.stale_for || cache.jitter > 0;
}

}  // namespace

void Planner::plan_other_write(bool names_expiry) {
  std::vector<uint32_t> written;
  command::find_written_keys(*request_.spec, args_, written);
  const command::Id id = request_.spec->id;
  const bool removes_first = id == command::Id::kRename || id == command::Id::kRenameNx;

  add_shifted_command(names_expiry);
  for (uint32_t key = removes_first ? 1 : 0; key < targets_.size(); ++key) {
    if (targets_[key].cache == nullptr || !std::ranges::binary_search(written, request_.keys[key])) continue;
    if (!cache(key).version_field.empty()) {
      return refuse(key, "version_field cannot be checked in this command: write the whole value with SET");
    }
    add_bounds(key);
  }
  if (plan_.steps.size() == 1 && plan_.steps.front().words.empty()) plan_.steps.clear();
}

// The client's own command. An expiry that it names gains `stale_for`, and one that moves from key to key
// swaps the source's `stale_for` for the destination's.
void Planner::add_shifted_command(bool names_expiry) {
  using enum command::Id;
  const auto stale_for = [this](uint32_t key) {
    return targets_[key].cache != nullptr ? terms_of(key).stale_for() : 0;
  };
  const auto count = static_cast<uint32_t>(targets_.size());
  const command::Id id = request_.spec->id;
  const auto is_db = [](std::string_view word) { return resp::is_word(word, "db"); };
  std::vector<int64_t> shifts(count);
  if (names_expiry) {
    for (uint32_t key = 0; key < count; ++key) shifts[key] = stale_for(key);
  } else if (id == kRename || id == kRenameNx ||
             (id == kCopy && std::ranges::none_of(args_.subspan(3), is_db))) {
    shifts[1] = stale_for(1) - stale_for(0);
  }

  Step& step = plan_.steps.emplace_back(Step{.reply = Step::Reply::kClients});
  if (std::ranges::count(shifts, 0) == count || args_.size() > kMostScriptWords) return;
  step.words = {"eval", kShiftScript, number(count)};
  step.key_position = 3;
  step.key_count = count;
  for (const uint32_t position : request_.keys) step.words.push_back(args_[position]);
  for (const uint32_t position : request_.keys) step.words.push_back(number(position + 1));
  for (const int64_t shift : shifts) step.words.push_back(number(shift));
  step.words.insert(step.words.end(), args_.begin(), args_.end());
}

// A time that Redis refuses stays unchanged, and so does one that has passed, which deletes the key.
void Planner::plan_expire(Expiry unit) {
  const Terms terms = terms_of(0);
  const auto time = terms.read(unit, args_[2]);
  if (!time || terms.has_passed(*time)) return;

  if (cache(0).daily) {
    add(0, Step::Reply::kClients, "pexpireat", {end_of_day(0)});
  } else if (!alters_expiries(cache(0))) {
    return;
  } else if (time->absolute) {
    add_bound_script(0, {"pexpireat", number(time->ms)});
  } else {
    add_bound_script(0, {"pexpire", number(terms.jittered(time->ms))});
  }
  auto& words = plan_.steps.back().words;
  words.insert(words.end(), args_.begin() + 3, args_.end());
}

void Planner::plan_getex() {
  const resp::Args options = args_.subspan(2);
  if (options.empty()) return;
  if (std::ranges::all_of(options, [](std::string_view word) { return resp::is_word(word, "persist"); })) {
    if (!cache(0).daily) return add_bound_script(0, {"getex", "persist"});
    add(0, Step::Reply::kClients, "get");
    return;
  }

  const auto parsed = parse_set_options(options);
  if (!parsed || parsed->get || parsed->condition != Condition::kAlways) return;
  const Terms terms = terms_of(0);
  const auto time = terms.read(parsed->expiry, parsed->time);
  if (!time || terms.has_passed(*time)) return;
  if (cache(0).daily) {
    add(0, Step::Reply::kClients, "get");
  } else if (alters_expiries(cache(0))) {
    const Time granted = terms.grant(*time);
    add_bound_script(0, {"getex", word_of(granted.option()), number(granted.ms)});
  }
}

void Planner::plan_persist() {
  if (!cache(0).daily) return add_bound_script(0, {"persist"});
  add(0, Step::Reply::kClients, "pexpireat", {end_of_day(0)});
}

void Planner::plan_ttl(std::string_view in_milliseconds, bool wants_seconds) {
  const int64_t stale_for = terms_of(0).stale_for();
  if (stale_for == 0) return;
  add_script(0, Step::Reply::kClients, kTtlScript,
             {in_milliseconds, number(stale_for), wants_seconds ? "1000" : "1"});
}

// After a write. None of these steps does anything to a key that is not there.
void Planner::add_bounds(uint32_t key) {
  const Terms terms = terms_of(key);
  if (cache(key).daily) {
    add(key, Step::Reply::kIgnored, "pexpireat", {end_of_day(key)});
  } else if (terms.otherwise() == 0) {
    add(key, Step::Reply::kLeft, "pttl");
  } else if (terms.stale_for() != 0) {
    add_bound_script(key, {});
  } else {
    add(key, Step::Reply::kIgnored, "pexpire", {number(terms.otherwise()), "nx"});
    if (terms.budget() != 0) add(key, Step::Reply::kIgnored, "pexpire", {number(terms.budget()), "lt"});
  }
}

void Planner::add_bound_script(uint32_t key, std::initializer_list<std::string_view> command) {
  const Terms terms = terms_of(key);
  Step& step =
      add_script(key, command.size() == 0 ? Step::Reply::kIgnored : Step::Reply::kWrapped, kBoundScript,
                 {number(terms.stale_for()), number(terms.budget()), number(terms.otherwise(true)),
                  number(terms.otherwise(false))});
  step.words.insert(step.words.end(), command);
}

}  // namespace respite::lifetime
