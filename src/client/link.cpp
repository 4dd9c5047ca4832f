#include "client/link.h"

#include <algorithm>

#include "resp/writer.h"

namespace respite::client {

bool Link::open(const upstream::Route& route) {
  if (!dedicated_) dedicated_ = router_.acquire(route, *this);
  return dedicated_ != nullptr;
}

void Link::send(const upstream::Route& route, std::string_view encoded, uint32_t commands, Callback done,
                std::chrono::milliseconds blocks_for) {
  callbacks_.emplace_hint(callbacks_.end(), ++last_tag_, std::move(done));
  dedicated_->begin(route).append(encoded);
  dedicated_->commit(*this, last_tag_, commands, blocks_for);
}

void Link::stream(const upstream::Route& route, std::string_view encoded) {
  dedicated_->begin(route).append(encoded);
  dedicated_->send();
}

void Link::release() {
  if (dedicated_ && callbacks_.empty()) upstream::Dedicated::release(std::move(dedicated_));
}

void Link::close() {
  dedicated_.reset();
  for (auto& [tag, done] : std::exchange(callbacks_, {})) {
    done({"-ERR respite: cancelled, since the connection is closing\r\n", upstream::Failure::kMayHaveRun});
  }
}

void Link::on_reply(uint64_t tag, const upstream::Reply& reply) { callbacks_.extract(tag).mapped()(reply); }

void Link::on_closed(const upstream::Reply& failure) {
  const std::string error(failure.frame);
  dedicated_.reset();
  on_lost_(error);
}

Callback Gather::next() {
  state_->frames.emplace_back();
  return [state = state_, index = state_->frames.size() - 1](const upstream::Reply& reply) {
    state->frames[index] = reply.frame;
    if (++state->received == state->frames.size()) state->done(state->frames);
  };
}

std::string_view first_error_or_first(const std::vector<std::string>& frames) {
  const auto error = std::find_if(frames.begin(), frames.end(),
                                  [](const std::string& frame) { return resp::Value(frame).is_error(); });
  return error == frames.end() ? frames.front() : *error;
}

std::string encode(std::initializer_list<std::string_view> args) {
  resp::Buffer wire;
  resp::write_command(wire, args);
  return std::string(wire.view());
}

}  // namespace respite::client
