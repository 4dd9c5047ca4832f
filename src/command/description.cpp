#include "command/description.h"

#include <algorithm>
#include <optional>

namespace respite::command {
namespace {

// Places in a row of COMMAND.
constexpr size_t kArityColumn = 1;
constexpr size_t kFlagsColumn = 2;
constexpr size_t kKeySpecsColumn = 8;

bool has_flag(resp::Value flags, std::string_view flag) {
  for (const resp::Value each : flags) {
    if (each.text() == flag) return true;
  }
  return false;
}

// Clamped, so that no sum of these overflows whatever the upstream says.
int small_number(resp::Value value) {
  constexpr int64_t kLargest = 1 << 20;
  return static_cast<int>(std::clamp(value.integer(), -kLargest, kLargest));
}

// Nothing for a spec that does not say where keys are, or is about something else than keys.
std::optional<KeySpec> read_key_spec(resp::Value description) {
  const resp::Value flags = description.field("flags");
  if (has_flag(flags, "not_key")) return std::nullopt;
  KeySpec keys{.written = !has_flag(flags, "RO")};

  const resp::Value begin = description.field("begin_search");
  if (begin.field("type").text() == "index") {
    keys.index = small_number(begin.field("spec").field("index"));
    if (keys.index < 1) return std::nullopt;
  } else if (begin.field("type").text() == "keyword") {
    keys.keyword = resp::to_lower(begin.field("spec").field("keyword").text());
    keys.index = small_number(begin.field("spec").field("startfrom"));
    if (keys.keyword.empty()) return std::nullopt;
  } else {
    return std::nullopt;
  }

  const resp::Value find = description.field("find_keys");
  const resp::Value numbers = find.field("spec");
  keys.counted = find.field("type").text() == "keynum";
  keys.step = small_number(numbers.field("keystep"));
  keys.last = small_number(numbers.field("lastkey"));
  keys.limit = small_number(numbers.field("limit"));
  keys.count_at = small_number(numbers.field("keynumidx"));
  keys.first = small_number(numbers.field("firstkey"));
  if (!keys.counted && find.field("type").text() != "range") return std::nullopt;
  if (keys.step < 1 || keys.count_at < 0 || keys.first < 0) return std::nullopt;
  return keys;
}

bool moves(const KeySpec& keys) { return keys.counted || !keys.keyword.empty(); }

// Whether the key specs account for every key. A module may say that its keys move, and give only the first.
bool is_confined(const Spec& spec, resp::Value row) {
  const resp::Value listed = row[kKeySpecsColumn];
  if (spec.key_specs.empty() || spec.key_specs.size() != listed.size()) return false;
  for (const resp::Value each : listed) {
    if (has_flag(each.field("flags"), "incomplete")) return false;
  }
  return !has_flag(row[kFlagsColumn], "movablekeys") || std::ranges::any_of(spec.key_specs, moves);
}

std::vector<KeySpec> key_specs_of(const Fact& fact) {
  switch (fact.keys) {
    case KeyShape::kNone:
      break;
    case KeyShape::kFirst:
      return {{.written = fact.writes}};
    case KeyShape::kAll:
      return {{.last = -1, .written = fact.writes}};
    case KeyShape::kPairs:
      return {{.last = -1, .step = 2, .written = fact.writes}};
    case KeyShape::kAfterScript:
      return {{.index = 2, .counted = true, .first = 1, .written = fact.writes}};
  }
  return {};
}

bool has_one_key(const Spec& spec) {
  if (spec.parser != Parser::kKeySpecs || spec.key_specs.size() != 1 || spec.fits(1)) return false;
  const KeySpec& keys = spec.key_specs.front();
  return !moves(keys) && keys.index == 1 && keys.last == 0;
}

}  // namespace

void describe(Spec& spec, const Fact& fact) {
  spec.id = fact.id;
  spec.handling = fact.handling;
  spec.request_names = fact.request;
  spec.reply_names = fact.reply;
  spec.timeout = fact.timeout;
  spec.parser = fact.parser;
  spec.writes = fact.writes;
  spec.never_allowed = fact.never_allowed;
  spec.arity = fact.arity != 0 ? fact.arity : -spec.words;
  spec.key_specs = key_specs_of(fact);
  spec.one_key = has_one_key(spec);
}

void describe(Spec& spec, resp::Value row) {
  const Fact* fact = find_fact(spec.name);
  describe(spec, fact != nullptr ? *fact : Fact{});
  // Other folders index the arguments of these by the arity that they were written for.
  if (fact != nullptr && fact->arity != 0) return;

  const resp::Value flags = row[kFlagsColumn];
  spec.arity = small_number(row[kArityColumn]);
  spec.writes = spec.writes || has_flag(flags, "write");
  for (const resp::Value each : row[kKeySpecsColumn]) {
    if (auto keys = read_key_spec(each)) spec.key_specs.push_back(std::move(*keys));
  }
  spec.one_key = has_one_key(spec);
  if (fact != nullptr) return;

  if (!is_confined(spec, row) && !spec.name.ends_with("|help")) {
    spec.handling = Handling::kRefused;
  } else if (has_flag(flags, "blocking")) {
    spec.handling = Handling::kBlocking;
  }
}

}  // namespace respite::command
