#pragma once

#include <memory>

#include "upstream/dedicated.h"
#include "upstream/node.h"

namespace respite::upstream {

// A `Dedicated` that is one connection from one server's pool.
class Borrowed final : public Dedicated, Connection::Owner {
 public:
  Borrowed(Node& node, const Route& route, DedicatedHandler& handler, std::shared_ptr<void> permit);
  ~Borrowed() override;

  resp::Buffer& begin(const Route& route) override;
  void commit(ReplySink& sink, uint64_t tag, uint32_t commands,
              std::chrono::milliseconds blocks_for) override;
  void send() override;
  void hang_up() override { connection_.hang_up(); }
  [[nodiscard]] std::optional<int64_t> client_id() const override;
  void return_to_pool() override { is_clean_ = !connection_.has_hung_up(); }

 private:
  void on_needed(Connection& connection) override;
  void on_lost(Connection& connection, const Loss& loss) override;
  void on_unasked(Connection& connection, std::string_view frame) override;
  void on_read_only() override { node_.on_read_only(); }
  void end(const std::string& cause, Failure failure, bool is_outage = false);

  Node& node_;
  DedicatedHandler& handler_;
  // What the connection is in once everything committed has run.
  Mode mode_;
  Connection& connection_;
  std::shared_ptr<void> permit_;
  // Set once it has ended. It never reconnects, since the client's state would be missing.
  std::string end_cause_;
  // Expires with this object, which any sink may destroy.
  std::shared_ptr<bool> life_ = std::make_shared<bool>();
  bool is_streaming_ = false;
  bool is_clean_ = false;
};

}  // namespace respite::upstream
