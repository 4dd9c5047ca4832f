#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <functional>
#include <string>

#include "cache/operation.h"

namespace respite::cache {

// An Operation on the shared connections, from sending it to answering its client.
class SentOperation final : upstream::ReplySink {
 public:
  // Whose command it is.
  struct Origin {
    Client& client;
    Slot slot;
    const command::Spec& spec;
  };

  SentOperation(Shared& shared, Origin origin, const command::Request& sent, const command::Request& request,
                lifetime::WallTime wall)
      : shared_(shared), origin_(origin), operation_(shared, origin.client, sent, request, wall) {}

  // `done` gets the client's reply, maybe at once, and may destroy this object.
  using Done = std::function<void(std::string_view frame)>;
  void send(const command::Request& request, Done done);

  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] std::string_view first_key() const { return operation_.key(0); }

 private:
  // Parts that run as one: a single command, or a transaction.
  struct Unit {
    size_t first = 0;
    size_t count = 0;
    std::string reply;
    bool failed = false;
  };

  void send_unit(size_t index, const command::Request& request);
  void on_reply(uint64_t tag, const upstream::Reply& reply) override;
  void conclude();

  Shared& shared_;
  Origin origin_;
  Operation operation_;
  Done done_;
  boost::container::small_vector<Unit, 1> units_;
  size_t unanswered_ = 0;
};

}  // namespace respite::cache
