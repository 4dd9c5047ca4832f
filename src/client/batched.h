#pragma once

#include <memory>
#include <vector>

#include "client/link.h"
#include "client/session.h"
#include "dispatch/batch.h"

namespace respite::client {

// One command with its policies applied, for sending by some other way than the dispatcher's.
class BatchedCommand {
 public:
  BatchedCommand(Session& session, const command::Request& request);

  [[nodiscard]] upstream::Route route() const { return batch_->route(); }

  // Each of these calls `done` with the client's reply.
  // Over the connection that suits the client's state, and atomically.
  void send(Callback done);
  // Over the client's own connection, and not in a transaction, which would neither block nor keep a WATCH.
  void send_on_own_connection(Callback done, std::chrono::milliseconds blocks_for = {});

 private:
  Session& session_;
  std::shared_ptr<dispatch::Batch> batch_;
  resp::Buffer wire_;
  uint32_t commands_;
};

inline void run_batched(Session& session, const command::Request& request, Callback done) {
  BatchedCommand(session, request).send(std::move(done));
}

}  // namespace respite::client
