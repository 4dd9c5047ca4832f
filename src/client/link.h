#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "upstream/router.h"

namespace respite::client {

using Callback = upstream::Router::Callback;

// A dedicated connection that is borrowed when needed, with a callback for each reply.
// Every callback runs exactly once, unless the link is destroyed.
class Link final : private upstream::DedicatedHandler, private upstream::ReplySink {
 public:
  using OnFrame = std::function<void(std::string_view frame)>;

  // `on_frame` gets every frame that has no callback, and `on_lost` the error when the connection dies.
  Link(upstream::Router& router, OnFrame on_frame, OnFrame on_lost)
      : router_(router), on_frame_(std::move(on_frame)), on_lost_(std::move(on_lost)) {}

  // Does nothing if it is open. False when `limits.dedicated` are in use.
  [[nodiscard]] bool open(const upstream::Route& route);

  // `done` gets the reply to the last of the encoded commands.
  void send(const upstream::Route& route, std::string_view encoded, uint32_t commands, Callback done,
            std::chrono::milliseconds blocks_for = {});
  // For commands whose replies go to `on_frame`.
  void stream(const upstream::Route& route, std::string_view encoded);

  [[nodiscard]] std::optional<int64_t> client_id() const { return dedicated_->client_id(); }
  [[nodiscard]] uint64_t reroutes() const { return dedicated_ ? dedicated_->reroutes() : 0; }
  void hang_up() { dedicated_->hang_up(); }

  // Gives back a connection that has no state left, unless replies are still due.
  void release();
  void close();

 private:
  void on_reply(uint64_t tag, const upstream::Reply& reply) override;
  void on_push(std::string_view frame) override { on_frame_(frame); }
  void on_frame(std::string_view frame) override { on_frame_(frame); }
  void on_closed(const upstream::Reply& failure) override;

  upstream::Router& router_;
  OnFrame on_frame_;
  OnFrame on_lost_;
  std::unique_ptr<upstream::Dedicated> dedicated_;
  std::map<uint64_t, Callback> callbacks_;
  uint64_t last_tag_ = 0;
};

// Makes callbacks that collect replies, and calls `done` with them all, in the order the callbacks were made,
// when the last one has come. Make them all in one turn.
class Gather {
 public:
  using Done = std::function<void(const std::vector<std::string>& frames)>;

  explicit Gather(Done done) : state_(std::make_shared<State>(State{std::move(done)})) {}
  Callback next();

 private:
  struct State {
    Done done;
    std::vector<std::string> frames;
    size_t received = 0;
  };
  std::shared_ptr<State> state_;
};

// The first error among the frames, or else the first frame.
std::string_view first_error_or_first(const std::vector<std::string>& frames);

std::string encode(std::initializer_list<std::string_view> args);

}  // namespace respite::client
