#include "prefix/channels.h"

#include "prefix/prefix.h"

namespace respite::prefix {
namespace {

constexpr std::string_view kKeyspace = "__keyspace@";
constexpr std::string_view kKeyevent = "__keyevent@";
constexpr std::string_view kEitherKind = "__key";
constexpr std::string_view kEndOfDatabase = "__:";

// What to put where in a name, to get the one that is used upstream.
struct Insertion {
  size_t at = 0;
  std::string_view text;
};

// Whether the text before a pattern's first wildcard could begin a notification's channel.
bool may_match_notifications(std::string_view pattern) {
  const size_t wildcard = pattern.find_first_of("*?[");
  const std::string_view start = pattern.substr(0, wildcard);
  return wildcard != std::string_view::npos && start.starts_with(kEitherKind) &&
         (kKeyspace.starts_with(start) || kKeyevent.starts_with(start));
}

// The answer depends only on the text before the insertion, so it is the same for the stored name.
Insertion insertion_for(std::string_view prefix, std::string_view name, Listen kind) {
  if (name.starts_with(kKeyevent) || (kind == Listen::kChannel && name == kInvalidationChannel)) return {};
  const size_t end = name.find(kEndOfDatabase);
  const size_t key = end + kEndOfDatabase.size();
  if (name.starts_with(kKeyspace) && end != std::string_view::npos) return {key, prefix};
  if (kind == Listen::kPattern && (name.starts_with(kKeyspace) || may_match_notifications(name))) {
    // A key with the prefix may come next, or an event without. So this asks for more than the client
    // did, and each message is checked against the client's own pattern.
    return end == std::string_view::npos ? Insertion{} : Insertion{key, "*"};
  }
  return {0, prefix};
}

}  // namespace

std::string stored_channel(std::string_view prefix, std::string_view name, Listen kind) {
  const Insertion insertion = insertion_for(prefix, name, kind);
  return std::string(name).insert(insertion.at, insertion.text);
}

std::optional<std::string> bare_channel(std::string_view prefix, std::string_view stored, Listen kind) {
  const Insertion insertion = insertion_for(prefix, stored, kind);
  if (!stored.substr(insertion.at).starts_with(insertion.text)) return std::nullopt;
  return std::string(stored).erase(insertion.at, insertion.text.size());
}

std::optional<std::string_view> key_in_channel(std::string_view channel) {
  if (!channel.starts_with(kKeyspace)) return std::nullopt;
  const size_t end = channel.find(kEndOfDatabase);
  if (end == std::string_view::npos) return std::nullopt;
  return channel.substr(end + kEndOfDatabase.size());
}

bool is_key_event(std::string_view channel) { return channel.starts_with(kKeyevent); }

}  // namespace respite::prefix
