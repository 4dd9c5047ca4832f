#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "command/id.h"
#include "resp/words.h"

namespace respite::command {

// Which part of Respite takes a command.
enum class Handling : uint8_t {
  kForward,      // One request and one reply, on a shared connection.
  kConnection,   // Concerns the client's own connection or its view of the server.
  kTransaction,  // MULTI, EXEC, DISCARD, WATCH and UNWATCH.
  kBlocking,     // May block: `blocks` tells whether this call does. WAIT and WAITAOF are among them.
  kSubscribe,    // The six that subscribe and unsubscribe. Publishing is kForward.
  kScanning,     // KEYS, SCAN, DBSIZE, RANDOMKEY, FLUSHDB and FLUSHALL.
  kScript,       // EVAL, EVALSHA, their _RO forms, SCRIPT LOAD and SCRIPT EXISTS.
  kRefused,
};

// The names that a request carries besides its keys.
enum class RequestNames : uint8_t {
  kNone,
  kFirst,            // The first argument is a channel to publish on, a pattern or a name.
  kListing,          // An optional pattern, which is "*" when left out.
  kScanPattern,      // After MATCH.
  kSortPatterns,     // After BY and GET.
  kTrackingPrefix,   // After PREFIX.
  kChannels,         // Every argument is a channel to listen on.
  kChannelPatterns,  // Every argument is a pattern of those.
  kShardChannels,
};

// Where a reply carries names.
enum class ReplyNames : uint8_t {
  kNone,
  kFirst,         // [name, ...]
  kStreams,       // [[name, entries], ...], or a map by name
  kList,          // [name, ...]
  kChannels,      // [channel, ...]
  kScan,          // [cursor, [name, ...]]
  kCounts,        // [channel, count, ...]
  kTrackingInfo,  // a map with "prefixes"
};

// Where a blocking command says for how long.
enum class Timeout : uint8_t { kUnknown, kFirstInSeconds, kLastInSeconds, kLastInMilliseconds, kBlockOption };

// Commands whose key specs mislead are parsed by hand.
enum class Parser : uint8_t { kKeySpecs, kSort, kGeoRadius, kStreams };

// One run of keys, as COMMAND describes it.
struct KeySpec {
  // The run begins at `index`. With a keyword, it begins after that word, looked for from `index` on.
  int index = 1;
  std::string keyword;
  // The last key, counted from the run's beginning; if negative, from the command's end.
  int last = 0;
  int step = 1;
  // If above 1, the run takes only that share of the remaining arguments.
  int limit = 0;
  // If counted, the number of keys is at `count_at` and the first at `first`, both from the beginning.
  bool counted = false;
  int count_at = 0;
  int first = 0;
  bool written = false;
};

// Everything known about one command or subcommand. The Table owns it.
struct Spec {
  Id id = Id::kOther;
  Handling handling = Handling::kRefused;
  RequestNames request_names = RequestNames::kNone;
  ReplyNames reply_names = ReplyNames::kNone;
  Timeout timeout = Timeout::kUnknown;
  Parser parser = Parser::kKeySpecs;
  // May change a key. True of EVAL and EVALSHA too.
  bool writes = false;
  // Its only key is its first argument.
  bool one_key = false;
  // Cannot work on a connection that clients share, so `allow` has no effect on it.
  bool never_allowed = false;
  // The number of words in its name: 2 for a subcommand.
  uint8_t words = 1;
  // The number of words in a call; if negative, the least number.
  int arity = -1;
  // Counts up from 0, for arrays of something per command. Loading the table adds more.
  uint32_t index = 0;
  // In lowercase, such as "get" or "config|get".
  std::string name;
  std::vector<KeySpec> key_specs;

  [[nodiscard]] bool fits(size_t count) const {
    return arity >= 0 ? count == static_cast<size_t>(arity) : count >= static_cast<size_t>(-arity);
  }
};

// One command as the client sent it, with bare names. It owns nothing, and `args` fits `spec`.
struct Request {
  const Spec* spec = nullptr;
  resp::Args args;
  // Positions in `args`, ascending, from `find_keys`.
  std::span<const uint32_t> keys;
  int db = 0;
  resp::Protocol protocol = resp::Protocol::kResp2;
};

}  // namespace respite::command
