#pragma once

#include <boost/container/small_vector.hpp>
#include <chrono>
#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>

#include "lifetime/calendar.h"
#include "resp/buffer.h"
#include "resp/reply.h"
#include "resp/words.h"

namespace respite::command {
struct Request;
}
namespace respite::config {
struct Cache;
}

namespace respite::lifetime {

// What becomes of a fill. Only SET, SETEX, PSETEX, SETNX and MSET are ever discarded, and they get OK.
enum class Fate : uint8_t {
  kWrite,
  kDelete,  // Too late. It might have been a real write, so the key must not keep its older value.
  kDrop,    // Meant for another day's key. This key stays as it is.
};

// What the caller knows about one key of a command.
struct Target {
  const config::Cache* cache = nullptr;     // Null for a key outside `caches`.
  std::string_view date;                    // The key's {date}, in a `daily` cache.
  std::chrono::milliseconds since_miss{0};  // Zero for a write that answers no miss.
  bool refreshing = false;                  // This write answers the false miss of an open refresh.
  Fate fate = Fate::kWrite;                 // `plan` turns kWrite into kDelete when no budget is left.
};

struct Context {
  WallTime wall;
  double random = 0;  // In [0, 1), for jitter.
  bool keep_ttl = true;
};

// One command for Redis, about one key.
struct Step {
  // Empty for the client's own command, which is encoded as it would be without a plan. Otherwise
  // the `key_count` words from `key_position` are bare keys, the only words to prefix. An EVAL here takes
  // no prelude.
  boost::container::small_vector<std::string_view, 6> words;
  uint32_t key_position = 1;
  uint32_t key_count = 1;
  uint32_t target = 0;  // The key's index among the request's keys.

  // What `finish` makes of the reply: kWrapped is a script's [verdict, reply], and kLeft a PTTL.
  enum class Reply : uint8_t { kIgnored, kClients, kWrapped, kLeft } reply = Reply::kIgnored;
};

// What happened to one key, for the metrics.
struct Outcome {
  bool kept_ttl = false;     // KEEPTTL was added.
  bool discarded = false;    // By its fate. Known before anything is sent.
  bool outdated = false;     // A newer version was there. Known after `finish`.
  bool without_ttl = false;  // The key was left with no expiry. Known after `finish`.
};

// How to carry out one command under its caches' lifetimes.
//  1. With an `error`, answer that and send nothing. If `unchanged()`, send the command as it is.
//  2. Otherwise send `steps`, in one MULTI if there are several, or queued in the client's own. Commands
//     of the caller may go before or after them in that MULTI.
//  3. Give `finish` the reply to each step.
// `steps` point into the request, so encode them at once. The rest of a plan may outlive it.
struct Plan {
  std::string error;  // A whole frame.
  boost::container::small_vector<Step, 2> steps;
  boost::container::small_vector<Outcome, 1> outcomes;  // One for each key of the request.
  // MSET: each key's steps are adjacent and stand alone, so on Cluster each slot may get its own MULTI.
  bool separable = false;

  [[nodiscard]] bool unchanged() const { return steps.empty() && error.empty(); }

  // Appends the client's reply to `out`, and completes `outcomes`. Names in it are not stripped.
  void finish(std::span<const resp::Value> replies, resp::Buffer& out);

  // How the steps' replies become the client's.
  enum class Answer : uint8_t { kAsIs, kOk, kOne, kOneIfSet } answer = Answer::kAsIs;
  std::forward_list<std::string> made_words;  // The words of `steps` that are not the client's.
};

// `targets` has one element for each of `request.keys`. Call it for any command with a key in `caches`:
// besides writes, it rewrites GETEX and the TTL family. Scripts stay unchanged. A blocking command's
// steps go one after another instead, since it would not block inside a MULTI.
Plan plan(const command::Request& request, std::span<const Target> targets, const Context& context);

}  // namespace respite::lifetime
