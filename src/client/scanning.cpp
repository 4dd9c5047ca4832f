#include "client/scanning.h"

#include <charconv>
#include <random>

#include "client/flushing.h"
#include "client/key_walk.h"
#include "naming/resolver.h"
#include "pattern/pattern.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

// On Cluster, a cursor's low bits say which primary the rest is for, and under which numbering.
constexpr uint64_t kShardsInCursor = 1024;
constexpr uint64_t kNumberingsInCursor = 1024;

std::optional<uint64_t> read_cursor(std::string_view text) {
  uint64_t cursor = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), cursor);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(cursor) : std::nullopt;
}

// Where the client's pattern is, or 0.
size_t pattern_position(const command::Request& request) {
  if (request.spec->id == command::Id::kKeys) return 1;
  size_t position = 0;
  for (size_t i = 2; i + 1 < request.args.size(); i += 2) {
    if (resp::is_word(request.args[i], "match")) position = i + 1;
  }
  return position;
}

// The same, but only when versions in stored names keep Redis from matching it.
size_t pattern_to_match_here(Shared& shared, const command::Request& request) {
  return shared.engine.resolver().has_namespaces() ? pattern_position(request) : 0;
}

// Which of the keys that Redis lists the client asked for.
struct Wanted {
  int db = 0;
  std::optional<std::string> glob;
};

Wanted wanted_by(const command::Request& request, size_t position) {
  if (position == 0) return {.db = request.db};
  return {.db = request.db, .glob = std::string(request.args[position])};
}

// The names that clients see for stored keys, or the error that kept them from being known.
class Listing {
 public:
  explicit Listing(std::string_view error = {}) : error_(error) {}

  void add(const Wanted& wanted, std::string_view name) {
    if (wanted.glob && !pattern::glob_matches(*wanted.glob, name)) return;
    resp::write_bulk(names_, name);
    ++count_;
  }
  [[nodiscard]] std::string_view error() const { return error_; }
  [[nodiscard]] size_t size() const { return count_; }
  [[nodiscard]] std::string frame() const {
    if (!error_.empty()) return std::string(error_);
    return ("*" + std::to_string(count_) + "\r\n").append(names_.view());
  }

 private:
  std::string_view error_;
  resp::Buffer names_;
  size_t count_ = 0;
};

// Lists the keys in `arrays`, once it is known which versions of their namespaces are current.
void list(Shared& shared, Wanted wanted, const std::vector<std::string>& arrays,
          std::function<void(const Listing&)> done) {
  naming::Resolver& resolver = shared.engine.resolver();
  Listing plain;
  std::vector<std::string> real_names;
  for (const std::string& array : arrays) {
    for (resp::Value key : resp::Value(array)) {
      const auto bare = shared.prefix.bare(key.text());
      if (bare && resolver.has_namespaces()) real_names.emplace_back(*bare);
      if (bare && !resolver.has_namespaces()) plain.add(wanted, *bare);
    }
  }
  if (real_names.empty()) return done(plain);
  resolver.present(std::move(real_names), [wanted = std::move(wanted), done = std::move(done)](
                                              const auto& names, std::string_view error) {
    Listing listing(error);
    for (const std::string& name : names) listing.add(wanted, name);
    done(listing);
  });
}

std::string scan_reply(std::string_view cursor, const Listing& listing) {
  if (!listing.error().empty()) return listing.frame();
  return "*2\r\n" + resp::bulk_frame(cursor) + listing.frame();
}

void run_keys(Shared& shared, const command::Request& request, Callback done) {
  Gather replies([&shared, wanted = wanted_by(request, pattern_to_match_here(shared, request)),
                  done = std::move(done)](const std::vector<std::string>& frames) {
    if (const std::string_view first = first_error_or_first(frames); resp::Value(first).is_error()) {
      return done({first});
    }
    list(shared, wanted, frames, [done](const Listing& listing) { done({listing.frame()}); });
  });
  for (size_t shard = 0; shard < shared.router.shard_count(); ++shard) {
    encode_listing(shared, shared.router.begin({.db = request.db, .shard = shard}), request);
    shared.router.commit_call(replies.next());
  }
}

void run_scan(Shared& shared, command::Request request, Callback done) {
  const uint64_t places = shared.router.is_cluster() ? kNumberingsInCursor * kShardsInCursor : 1;
  const uint64_t first_place = shared.router.numbering() % kNumberingsInCursor * kShardsInCursor;
  const size_t shards = shared.router.shard_count();
  std::optional<uint64_t> cursor = read_cursor(request.args[1]);
  if (!cursor) return done({"-ERR invalid cursor\r\n"});
  // With other primaries it starts over, since SCAN may repeat keys but not skip them.
  if (*cursor % places - first_place >= shards) cursor = first_place;
  const uint64_t place = *cursor % places;
  const size_t shard = place - first_place;
  const uint64_t next_place = shard + 1 < shards ? place + 1 : 0;

  std::vector<std::string_view> args(request.args.begin(), request.args.end());
  const std::string servers_cursor = std::to_string(*cursor / places);
  args[1] = servers_cursor;
  request.args = args;
  encode_listing(shared, shared.router.begin({.db = request.db, .shard = shard}), request);
  shared.router.commit_call([&shared, places, place, next_place,
                             wanted = wanted_by(request, pattern_to_match_here(shared, request)),
                             done = std::move(done)](const auto& reply) {
    const resp::Value page(reply.frame);
    if (page.is_error()) return done(reply);
    const uint64_t position = read_cursor(page[0].text()).value_or(0);
    const uint64_t next = position != 0 ? position * places + place : next_place;
    list(shared, wanted, {std::string(page[1].frame())},
         [done, next](const Listing& listing) { done({scan_reply(std::to_string(next), listing)}); });
  });
}

KeyWalk walk_of_environment(const Shared& shared, int db) {
  return {.db = db, .pattern = std::string(shared.prefix.text()) + "*"};
}

void run_db_size(Shared& shared, int db, Callback done) {
  auto count = std::make_shared<int64_t>(0);
  KeyWalk walk = walk_of_environment(shared, db);
  walk.on_page = [&shared, db, count](resp::Value keys, const KeyWalk::Next& next) {
    list(shared, {db}, {std::string(keys.frame())}, [count, next](const Listing& listing) {
      *count += static_cast<int64_t>(listing.size());
      next(listing.error());
    });
  };
  walk.on_end = [&shared, db, count, done = std::move(done)](std::string_view error) {
    if (!error.empty()) return done({error});
    shared.db_sizes[db] = *count;
    done({resp::integer_frame(*count)});
  };
  walk_keys(shared.router, std::move(walk));
}

// Takes a key from the first page that has one: from a random place on, or else from the start.
void run_random_key(Shared& shared, const command::Request& request, const Callback& done) {
  static std::mt19937 random{std::random_device()()};
  KeyWalk from_start = walk_of_environment(shared, request.db);
  from_start.on_page = [&shared, db = request.db](resp::Value keys, const KeyWalk::Next& next) {
    list(shared, {db}, {std::string(keys.frame())}, [next](const Listing& listing) {
      next(listing.size() == 0 ? listing.error()
                               : resp::Value(listing.frame())[random() % listing.size()].frame());
    });
  };
  from_start.on_end = [done, protocol = request.protocol](std::string_view key) {
    done({key.empty() ? resp::null_frame(protocol) : key});
  };

  KeyWalk from_anywhere = from_start;
  from_anywhere.shard = random() % shared.router.shard_count();
  from_anywhere.cursor = std::to_string(random());
  from_anywhere.on_end = [&shared, from_start](std::string_view key) {
    key.empty() ? walk_keys(shared.router, from_start) : from_start.on_end(key);
  };
  walk_keys(shared.router, std::move(from_anywhere));
}

}  // namespace

void run_scanning(Shared& shared, const command::Request& request, Callback done) {
  switch (request.spec->id) {
    case command::Id::kKeys:
      return run_keys(shared, request, std::move(done));
    case command::Id::kScan:
      return run_scan(shared, request, std::move(done));
    case command::Id::kDbSize:
      return run_db_size(shared, request.db, std::move(done));
    case command::Id::kRandomKey:
      return run_random_key(shared, request, done);
    default:
      return run_flush(shared, request, std::move(done));
  }
}

void encode_listing(Shared& shared, resp::Buffer& wire, command::Request request) {
  std::vector<std::string_view> args(request.args.begin(), request.args.end());
  std::string widened;
  if (const size_t position = pattern_to_match_here(shared, request)) {
    widened = args[position];
    // A last backslash would escape the star.
    widened.erase(widened.find_last_not_of('\\') + 1).push_back('*');
    args[position] = widened;
  }
  request.args = args;
  shared.prefix.encode(wire, request);
}

void finish_listing(Shared& shared, const command::Request& request, resp::Value reply, Callback done) {
  if (reply.is_error()) return done({reply.frame()});
  const bool is_scan = request.spec->id == command::Id::kScan;
  // Matched here in any case, since a reload may have removed the namespaces after it was sent.
  list(shared, wanted_by(request, pattern_position(request)),
       {std::string((is_scan ? reply[1] : reply).frame())},
       [is_scan, cursor = std::string(is_scan ? reply[0].text() : ""), done = std::move(done)](
           const Listing& listing) { done({is_scan ? scan_reply(cursor, listing) : listing.frame()}); });
}

}  // namespace respite::client
