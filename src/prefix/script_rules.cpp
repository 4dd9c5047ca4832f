#include "prefix/script_rules.h"

#include <algorithm>

namespace respite::prefix {
namespace {

using command::Handling;
using command::Id;
using command::KeySpec;
using command::Parser;
using command::ReplyNames;
using command::RequestNames;
using command::Spec;

constexpr int kEveryArgument = 1'000'000;

// A module chooses its commands' names, so only plain ones are written into Lua.
bool is_plain(std::string_view name) {
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.|-") == std::string_view::npos;
}

bool scripts_may_call(const Spec& spec) {
  // Only modules have keys that follow a keyword, apart from the commands that are parsed by hand.
  const auto needs_search = [](const KeySpec& keys) { return !keys.keyword.empty() || keys.limit > 1; };
  if (spec.parser == Parser::kKeySpecs && std::ranges::any_of(spec.key_specs, needs_search)) return false;
  switch (spec.id) {
    case Id::kKeys:
    case Id::kScan:
    case Id::kPing:
    case Id::kInfo:
    case Id::kSelect:
    case Id::kClusterKeySlot:
      return true;
    default:
      return is_plain(spec.name) &&
             (spec.handling == Handling::kForward || spec.handling == Handling::kBlocking);
  }
}

std::string step(std::string_view name, std::initializer_list<int> numbers = {}) {
  std::string text(name);
  for (const int number : numbers) text.append(",").append(std::to_string(number));
  return text + ';';
}

std::string key_steps(const Spec& spec) {
  if (spec.one_key) return step("key");
  switch (spec.parser) {
    case Parser::kKeySpecs:
      break;
    case Parser::kSort:
      return step("key") + step("sort");
    case Parser::kGeoRadius:
      return step("key") + step("stores", {spec.id == Id::kGeoRadius ? 7 : 6});
    case Parser::kStreams:
      return step("streams");
  }
  std::string steps;
  for (const KeySpec& keys : spec.key_specs) {
    const int begin = keys.index + 1;
    steps += keys.counted ? step("counted", {begin + keys.count_at, begin + keys.first, keys.step})
                          : step("range", {begin, keys.last < 0 ? keys.last : begin + keys.last, keys.step});
  }
  return steps;
}

std::string name_step(const Spec& spec) {
  const int first = spec.words + 1;
  switch (spec.request_names) {
    case RequestNames::kFirst:
      return step("range", {first, first, 1});
    case RequestNames::kListing:
      return step("listing");
    case RequestNames::kScanPattern:
      return step("scan");
    case RequestNames::kChannels:
    case RequestNames::kShardChannels:
      return step("range", {first, -1, 1});
    default:
      return {};
  }
}

std::string reply_step(const Spec& spec) {
  switch (spec.reply_names) {
    case ReplyNames::kFirst:
      return step("names_every");
    case ReplyNames::kChannels:
      return step("names_every", {1});
    case ReplyNames::kCounts:
      return step("names_every", {2});
    case ReplyNames::kStreams:
      return step("names_streams");
    case ReplyNames::kList:
      return step("names_list");
    case ReplyNames::kScan:
      return step("names_page");
    default:
      return {};
  }
}

}  // namespace

std::optional<int> last_leading_name(const Spec& spec) {
  if (!scripts_may_call(spec) || spec.parser != Parser::kKeySpecs || spec.reply_names != ReplyNames::kNone) {
    return std::nullopt;
  }
  if (spec.request_names == RequestNames::kFirst) return 2;
  // A command without keys may have subcommands.
  if (spec.key_specs.empty() && spec.arity < 0) return std::nullopt;
  int last = 1;
  for (const KeySpec& keys : spec.key_specs) {
    if (keys.counted || keys.index != last || keys.step != 1 || keys.last < -1) return std::nullopt;
    last = keys.last < 0 ? kEveryArgument : last + keys.last + 1;
  }
  return last;
}

std::string rules_for_all(const command::Table& table) {
  const std::vector<const Spec*> specs = table.specs();
  std::string text = " ";
  for (const Spec* spec : specs) {
    const auto is_subcommand = [&](const Spec* other) {
      return other->words == 2 && other->name.starts_with(spec->name) &&
             other->name[spec->name.size()] == '|';
    };
    if (is_plain(spec->name) && std::ranges::any_of(specs, is_subcommand)) {
      text += spec->name + "=container ";
    } else if (scripts_may_call(*spec)) {
      std::string steps = key_steps(*spec) + name_step(*spec) + reply_step(*spec);
      if (!steps.empty()) steps.pop_back();
      text += spec->name + '=' + steps + ' ';
    }
  }
  return text;
}

}  // namespace respite::prefix
