#include "client/key_walk.h"

#include <memory>

namespace respite::client {
namespace {

void scan_next_page(upstream::Router& router, const std::shared_ptr<KeyWalk>& walk, uint32_t numbering) {
  if (router.numbering() != numbering) {
    return walk->on_end(
        upstream::failure_frame("the Cluster's primaries have changed", upstream::Failure::kMayHaveRun));
  }
  if (walk->shard >= router.shard_count()) return walk->on_end({});
  router.call({.db = walk->db, .shard = walk->shard},
              {"SCAN", walk->cursor, "MATCH", walk->pattern, "COUNT", "1000"},
              [&router, walk, numbering](const upstream::Reply& reply) {
                const resp::Value page(reply.frame);
                if (page.size() != 2) return walk->on_end(reply.frame);
                walk->cursor = page[0].text();
                if (walk->cursor == "0") ++walk->shard;
                walk->on_page(page[1], [&router, walk, numbering](std::string_view result) {
                  result.empty() ? scan_next_page(router, walk, numbering) : walk->on_end(result);
                });
              });
}

}  // namespace

void walk_keys(upstream::Router& router, KeyWalk walk) {
  scan_next_page(router, std::make_shared<KeyWalk>(std::move(walk)), router.numbering());
}

}  // namespace respite::client
