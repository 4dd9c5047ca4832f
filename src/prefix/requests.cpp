#include <algorithm>
#include <vector>

#include "command/keys.h"
#include "prefix/channels.h"
#include "prefix/prefix.h"
#include "resp/writer.h"

namespace respite::prefix {
namespace {

using command::RequestNames;
using resp::is_word;

constexpr std::string_view kOwnKeyError =
    "-ERR respite: keys that start with __respite__ are Respite's own, and 'allow' does not open them\r\n";

[[gnu::always_inline]] inline char* put_bulk(char* to, std::string_view head, std::string_view tail) {
  to = resp::put_bytes(resp::put_bytes(resp::put_header(to, '$', head.size() + tail.size()), head), tail);
  return resp::put_bytes(to, "\r\n");
}

// Writes `args`, with `prefix` before those at `names`, which ascend. It asks for space once.
void write_prefixed(resp::Buffer& out, std::string_view prefix, resp::Args args,
                    std::span<const uint32_t> names, resp::Args extra) {
  const size_t count = args.size() + extra.size();
  size_t size = (count + 1) * (resp::kMaxHeaderSize + 2) + names.size() * prefix.size();
  for (const std::string_view word : args) size += word.size();
  for (const std::string_view word : extra) size += word.size();

  char* const start = out.prepare(size).data();
  char* to = resp::put_header(start, '*', count);
  auto name = names.begin();
  for (size_t at = 0; at < args.size(); ++at) {
    if (name != names.end() && *name == at) {
      to = put_bulk(to, prefix, args[at]);
      ++name;
    } else {
      to = put_bulk(to, {}, args[at]);
    }
  }
  for (const std::string_view word : extra) to = put_bulk(to, {}, word);
  out.commit(static_cast<size_t>(to - start));
}

// A copy of a command that has more names than its keys, for adding words and noting where names are.
struct Rewrite {
  std::vector<std::string_view> args;
  std::vector<uint32_t> names;

  // Notes the value of each `option`, from `first` on. `others` are the other options that take a value.
  void note_values_of(std::string_view option, uint32_t first,
                      std::initializer_list<std::string_view> others) {
    for (uint32_t at = first; at + 1 < args.size(); ++at) {
      if (is_word(args[at], option)) {
        names.push_back(++at);
      } else if (std::ranges::any_of(others,
                                     [&](std::string_view other) { return is_word(args[at], other); })) {
        ++at;
      }
    }
  }

  // The last MATCH wins, so one put first is the default.
  void confine_scan() {
    args.insert(args.begin() + 2, {"MATCH", "*"});
    note_values_of("match", 2, {"count", "type"});
  }

  void confine_tracking() {
    note_values_of("prefix", 3, {"redirect"});
    const auto is_broadcast = [](std::string_view word) { return is_word(word, "bcast"); };
    if (names.empty() && std::any_of(args.begin() + 3, args.end(), is_broadcast)) {
      args.insert(args.begin() + 3, {"PREFIX", ""});
      names.push_back(4);
    }
  }

  void confine_sort(std::span<const uint32_t> keys) {
    command::find_sort_patterns(args, names);
    names.append_range(keys);
    std::ranges::sort(names);
  }

  void confine_all_from(uint32_t first) {
    for (uint32_t at = first; at < args.size(); ++at) names.push_back(at);
  }
};

void write_with_names(resp::Buffer& out, std::string_view prefix, const command::Request& request,
                      resp::Args extra) {
  const uint32_t first = request.spec->words;
  Rewrite rewrite{.args = {request.args.begin(), request.args.end()}};
  std::vector<std::string> channels;
  switch (request.spec->request_names) {
    case RequestNames::kScanPattern:
      rewrite.confine_scan();
      break;
    case RequestNames::kSortPatterns:
      rewrite.confine_sort(request.keys);
      break;
    case RequestNames::kTrackingPrefix:
      rewrite.confine_tracking();
      break;
    case RequestNames::kListing:
      if (rewrite.args.size() == first) rewrite.args.emplace_back("*");
      rewrite.confine_all_from(first);
      break;
    case RequestNames::kChannels:
    case RequestNames::kChannelPatterns: {
      const bool are_patterns = request.spec->request_names == RequestNames::kChannelPatterns;
      for (const std::string_view name : request.args.subspan(first)) {
        channels.push_back(stored_channel(prefix, name, are_patterns ? Listen::kPattern : Listen::kChannel));
      }
      std::ranges::copy(channels, rewrite.args.begin() + first);
      break;
    }
    default:
      rewrite.confine_all_from(first);
  }
  write_prefixed(out, prefix, rewrite.args, rewrite.names, extra);
}

}  // namespace

std::string_view Prefix::refusal(const command::Request& request) {
  const auto is_own = [&](uint32_t at) { return request.args[at].starts_with(kOwnKeys); };
  if (std::ranges::any_of(request.keys, is_own)) return kOwnKeyError;
  if (request.spec->request_names != RequestNames::kSortPatterns) return {};
  std::vector<uint32_t> patterns;
  command::find_sort_patterns(request.args, patterns);
  return std::ranges::any_of(patterns, is_own) ? kOwnKeyError : std::string_view();
}

void Prefix::encode(resp::Buffer& out, const command::Request& request, resp::Args extra) const {
  if (request.spec->request_names == RequestNames::kNone) {
    write_prefixed(out, text_, request.args, request.keys, extra);
  } else if (request.spec->request_names == RequestNames::kFirst) {
    const uint32_t name[] = {request.spec->words};
    write_prefixed(out, text_, request.args, name, extra);
  } else {
    write_with_names(out, text_, request, extra);
  }
}

}  // namespace respite::prefix
