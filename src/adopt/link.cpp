#include "adopt/link.h"

#include <utility>

namespace respite::adopt {

Link::Link(net::Loop& loop, upstream::Router& router, int db) : loop_(loop), router_(router), db_(db) {
  // Only then is it known how many primaries there are.
  router_.when_first_attempt_ends([this] { loop_.stop(); });
  loop_.run();
  numbering_ = router_.numbering();
}

void Link::send(std::string_view key, Words command, OnReply on_reply) {
  call({.db = db_, .key = upstream::Key{.bare = key}}, command, std::move(on_reply));
}

void Link::send_to_shard(size_t shard, Words command, OnReply on_reply) {
  call({.db = db_, .shard = shard}, command, std::move(on_reply));
}

void Link::call(const upstream::Route& route, Words command, OnReply on_reply) {
  ++unanswered_;
  router_.call(route, command, [this, on_reply = std::move(on_reply)](const upstream::Reply& reply) {
    const resp::Value value(reply.frame);
    if (!value.is_error()) {
      on_reply(value);
    } else if (error_.empty()) {
      error_ = value.text();
    }
    if (--unanswered_ == 0) loop_.stop();
  });
}

void Link::wait() {
  if (unanswered_ > 0) loop_.run();
  // A walk that went on would skip a primary.
  if (error_.empty() && router_.numbering() != numbering_) error_ = "the Cluster's primaries have changed";
}

bool Link::same_slot(std::string_view key, std::string_view other) const {
  return !router_.is_cluster() || upstream::slot_of({.bare = key}) == upstream::slot_of({.bare = other});
}

}  // namespace respite::adopt
