#include <string>

#include "config/settings.h"
#include "lifetime/planner.h"
#include "lifetime/version.h"

namespace respite::lifetime {
namespace {

constexpr std::string_view kSetScript =
#include "lifetime/set.lua.inc"
    ;
constexpr std::string_view kVersionScript =
#include "lifetime/version.lua.inc"
    ;

std::string_view set_script(bool versioned) {
  static const std::string with_versions =
      "local is_older = (function()\n" + std::string(kVersionScript) + "end)()\n" + std::string(kSetScript);
  return versioned ? with_versions : kSetScript;
}

bool names_a_time(const SetOptions& options) { return options.expiry >= Expiry::kEx; }

}  // namespace

void Planner::plan_set() {
  auto options = parse_set_options(args_.subspan(3));
  // A newer server may know the option, so the key is bounded all the same.
  if (!options) return plan_other_write();
  if (options->expiry == Expiry::kNone && context_.keep_ttl && !targets_[0].refreshing && !cache(0).daily) {
    options->expiry = Expiry::kKeepTtl;
    plan_.outcomes[0].kept_ttl = true;
  }
  plan_store({.value = args_[2], .options = *options});
}

void Planner::plan_mset() {
  if (args_.size() % 2 == 0) return;
  plan_pairs({}, true);
  plan_.answer = Plan::Answer::kOk;
  plan_.separable = true;
}

void Planner::plan_msetex() {
  const size_t end = 2 + 2 * targets_.size();
  const auto options = end <= args_.size() ? parse_set_options(args_.subspan(end)) : std::nullopt;
  // A condition covers all the keys together, so they cannot be stored one by one.
  if (!options || options->condition != Condition::kAlways || options->get) {
    return plan_other_write(options && names_a_time(*options));
  }
  plan_pairs(*options, false);
  plan_.answer = Plan::Answer::kOne;
}

void Planner::plan_pairs(const SetOptions& options, bool is_fill) {
  for (uint32_t key = 0; key < targets_.size(); ++key) {
    const Store store{key, args_[request_.keys[key] + 1], options, is_fill};
    const size_t steps_before = plan_.steps.size();
    if (targets_[key].cache == nullptr) {
      add_set(store);
    } else if (const std::string& pointer = cache(key).version_field;
               targets_.size() > 1 && !pointer.empty() && !has_version(store.value, pointer)) {
      return refuse(key, "a value has no number or RFC 3339 time at its version_field");
    } else {
      plan_store(store);
    }
    if (plan_.steps.size() == steps_before) return plan_.steps.clear();
  }
}

// Adds no step for a time that Redis refuses, so that the client gets Redis's own error.
void Planner::plan_store(Store store) {
  SetOptions& options = store.options;
  const Terms terms = terms_of(store.key);
  std::optional<Time> wanted;
  if (names_a_time(options) && !(wanted = terms.read(options.expiry, options.time))) return;
  if (store.is_fill && discard(store, terms)) return;

  // The refresher was told that the key is missing, so its write acts as if it were.
  const bool refreshing = targets_[store.key].refreshing;
  if (refreshing && options.condition == Condition::kNx) options.condition = Condition::kAlways;
  const bool starts_anew = refreshing || options.condition == Condition::kNx;
  if (starts_anew && options.expiry == Expiry::kKeepTtl) options.expiry = Expiry::kNone;

  if (cache(store.key).daily) {
    options.expiry = Expiry::kPxAt;
    options.time = end_of_day(store.key);
  } else if (wanted || (options.expiry == Expiry::kNone && terms.otherwise() != 0)) {
    const Time granted = wanted ? terms.grant(*wanted) : Time{terms.otherwise()};
    options.expiry = granted.option();
    options.time = number(granted.ms);
  }

  const bool depends_on_deadline =
      terms.stale_for() != 0 && (options.condition == Condition::kNx || options.expiry == Expiry::kKeepTtl);
  // A step that follows cannot tell whether the SET did anything.
  const bool may_do_nothing = options.get || options.condition != Condition::kAlways;
  if (!cache(store.key).version_field.empty() || depends_on_deadline ||
      (may_do_nothing && !names_a_time(options))) {
    return add_set_script(store, terms);
  }
  add_set(store);
  if (!names_a_time(options)) add_bounds(store.key);
}

bool Planner::discard(const Store& store, const Terms& terms) {
  Fate fate = targets_[store.key].fate;
  if (fate == Fate::kWrite && terms.is_spent()) fate = Fate::kDelete;
  if (fate == Fate::kWrite) return false;

  plan_.outcomes[store.key] = {.discarded = true};
  if (store.options.get) {
    add(store.key, Step::Reply::kClients, fate == Fate::kDelete ? "getdel" : "get");
  } else {
    add(store.key, Step::Reply::kClients, fate == Fate::kDelete ? "unlink" : "exists");
    if (plan_.answer == Plan::Answer::kAsIs) plan_.answer = Plan::Answer::kOk;
  }
  return true;
}

void Planner::add_set(const Store& store) {
  const SetOptions& options = store.options;
  auto& words = add(store.key, Step::Reply::kClients, "set", {store.value}).words;
  if (options.condition != Condition::kAlways) words.push_back(word_of(options.condition));
  if (options.condition >= Condition::kIfEq) words.push_back(options.comparand);
  if (options.get) words.emplace_back("get");
  if (options.expiry != Expiry::kNone) words.push_back(word_of(options.expiry));
  if (names_a_time(options)) words.push_back(options.time);
}

void Planner::add_set_script(const Store& store, const Terms& terms) {
  const SetOptions& options = store.options;
  const std::string_view pointer = plan_.made_words.emplace_front(cache(store.key).version_field);
  add_script(store.key, Step::Reply::kWrapped, set_script(!pointer.empty()),
             {store.value, word_of(options.condition), options.comparand, options.get ? "get" : "",
              word_of(options.expiry), options.time, number(terms.stale_for()), number(terms.otherwise()),
              number(terms.budget()), pointer});
}

}  // namespace respite::lifetime
