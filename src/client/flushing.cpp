#include "client/flushing.h"

#include <array>
#include <deque>
#include <set>

#include "client/key_walk.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

struct Flush {
  Shared& shared;
  std::optional<int> only_db;
  Callback done;
  std::deque<KeyWalk> walks;
};

void plan_database(Flush& flush, int db) {
  upstream::Router& router = flush.shared.router;
  auto unlink = [&router, db](resp::Value keys, const KeyWalk::Next& next) {
    if (keys.size() == 0) return next({});
    std::vector<std::string_view> args = {"UNLINK"};
    for (resp::Value key : keys) args.push_back(key.text());
    router.call({.db = db, .key = upstream::Key{.bare = args[1]}}, args,
                [next](const upstream::Reply& reply) {
                  next(resp::Value(reply.frame).is_error() ? reply.frame : "");
                });
  };
  const std::string prefix(flush.shared.prefix.text());
  if (const std::optional<std::string_view> first = flush.shared.engine.flush_first()) {
    flush.walks.push_back({db, prefix + std::string(*first), unlink});
  }
  flush.walks.push_back({db, prefix + "*", unlink});
  flush.shared.db_sizes.erase(db);
}

void run_next_walk(const std::shared_ptr<Flush>& flush, std::string_view error = {}) {
  if (flush->walks.empty() || !error.empty()) {
    flush->shared.engine.flushed(flush->only_db);
    return flush->done({error.empty() ? resp::kOk : error});
  }
  KeyWalk walk = std::move(flush->walks.front());
  flush->walks.pop_front();
  walk.on_end = [flush](std::string_view result) { run_next_walk(flush, result); };
  walk_keys(flush->shared.router, std::move(walk));
}

// INFO has a line such as "db3:keys=1,..." for each database that holds anything.
void find_databases(std::string_view info, std::set<int>& databases) {
  constexpr std::string_view kLineStart = "\ndb";
  for (size_t at = info.find(kLineStart); at != std::string_view::npos; at = info.find(kLineStart)) {
    info.remove_prefix(at + kLineStart.size());
    if (const auto db = resp::to_integer(info.substr(0, info.find(':')))) {
      databases.insert(static_cast<int>(*db));
    }
  }
}

}  // namespace

void run_flush(Shared& shared, const command::Request& request, Callback done) {
  const resp::Args options = request.args.subspan(1);
  if (options.size() > 1 ||
      (options.size() == 1 && !resp::is_word(options[0], "async") && !resp::is_word(options[0], "sync"))) {
    return done({"-ERR syntax error\r\n"});
  }
  auto flush = std::make_shared<Flush>(Flush{shared, std::nullopt, std::move(done)});
  if (request.spec->id == command::Id::kFlushDb) {
    flush->only_db = request.db;
    plan_database(*flush, request.db);
    return run_next_walk(flush);
  }
  constexpr std::array<std::string_view, 2> kKeyspace{"INFO", "keyspace"};
  shared.router.broadcast({}, kKeyspace, [flush](std::span<const upstream::Reply> replies) {
    std::set<int> databases;
    for (const upstream::Reply& reply : replies) {
      const resp::Value info(reply.frame);
      if (info.is_error()) return flush->done(reply);
      find_databases(info.text(), databases);
    }
    flush->shared.db_sizes.clear();
    for (const int db : databases) plan_database(*flush, db);
    run_next_walk(flush);
  });
}

}  // namespace respite::client
