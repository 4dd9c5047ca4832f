#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "net/loop.h"
#include "resp/reply.h"
#include "upstream/router.h"

namespace respite::adopt {

// One database of the upstream, for a program that has nothing else to do: `send` a pipeline, then `wait`.
// A command that gets an error, or no reply, calls nothing back, and the first such error is kept.
class Link {
 public:
  using OnReply = std::function<void(resp::Value)>;
  using Words = std::initializer_list<std::string_view>;

  // Waits for the first attempt to connect. The loop and the router outlive the link.
  Link(net::Loop& loop, upstream::Router& router, int db);

  // `on_reply` may send more.
  void send(std::string_view key, Words command, OnReply on_reply);
  void send_to_shard(size_t shard, Words command, OnReply on_reply);
  // Runs the loop until everything is answered.
  void wait();

  [[nodiscard]] size_t shard_count() const { return router_.shard_count(); }
  [[nodiscard]] bool same_slot(std::string_view key, std::string_view other) const;
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void call(const upstream::Route& route, Words command, OnReply on_reply);

  net::Loop& loop_;
  upstream::Router& router_;
  int db_;
  uint32_t numbering_ = 0;
  size_t unanswered_ = 0;
  std::string error_;
};

}  // namespace respite::adopt
