#pragma once

#include <array>
#include <map>
#include <memory>

#include "upstream/context.h"

namespace respite::upstream {

class Node;

// The connections to one server that all clients share: for each database in use one in RESP2, one in RESP3
// and one for the tracking lane. Each opens when it is first needed.
class Multiplexer final : Connection::Owner {
 public:
  Multiplexer(Context& context, Node& node) : context_(context), node_(node) {}

  Connection& connection_for(const Route& route);

  // These do to every connection what `Connection` says.
  void wake();
  void fail(const std::string& cause);
  void renew();

  // Call it several times a second. It keeps the tracking lane talking, and frees what is unused.
  void tick();
  [[nodiscard]] bool is_idle() const;
  [[nodiscard]] bool tracking_fresh() const;

 private:
  enum Lane : uint8_t { kResp2, kResp3, kTracking, kLaneCount };
  using Lanes = std::array<std::unique_ptr<Connection>, kLaneCount>;

  void on_needed(Connection& connection) override;
  void on_lost(Connection& connection, const Loss& loss) override;
  void on_unasked(Connection& connection, std::string_view frame) override;
  void on_read_only() override;
  void on_renewed(Connection& connection) override;
  void on_mode_refused(Connection& connection, const std::string& error);
  [[nodiscard]] std::vector<Connection*> all() const;

  Context& context_;
  Node& node_;
  std::map<int, Lanes> databases_;
  // Set once a connection of the tracking lane is dialled, until its loss is reported.
  bool is_tracking_ = false;
  std::string tracking_refusal_;
  net::Clock::time_point tracking_refused_until_;
};

}  // namespace respite::upstream
