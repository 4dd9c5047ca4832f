#include "upstream/multiplexer.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "upstream/node.h"

namespace respite::upstream {
namespace {

constexpr std::chrono::seconds kLongestTrackingSilence{1};
constexpr std::chrono::seconds kPauseAfterTrackingRefusal{5};

}  // namespace

Connection& Multiplexer::connection_for(const Route& route) {
  const Lane lane = route.tracked ? kTracking : route.protocol == resp::Protocol::kResp3 ? kResp3 : kResp2;
  std::unique_ptr<Connection>& connection = databases_[route.db][lane];
  if (!connection) {
    const Mode mode{route.db, route.tracked ? resp::Protocol::kResp3 : route.protocol, route.tracked};
    connection =
        std::make_unique<Connection>(context_.loop, static_cast<Owner&>(*this), context_.options(mode));
  }
  return *connection;
}

std::vector<Connection*> Multiplexer::all() const {
  std::vector<Connection*> connections;
  for (const auto& [db, lanes] : databases_) {
    for (const auto& connection : lanes) {
      if (connection) connections.push_back(connection.get());
    }
  }
  return connections;
}

void Multiplexer::wake() {
  for (Connection* connection : all()) connection->wake();
}

void Multiplexer::fail(const std::string& cause) {
  if (std::exchange(is_tracking_, false)) context_.notify(&Observer::on_tracking_lost);
  for (Connection* connection : all()) connection->fail(cause);
}

void Multiplexer::renew() {
  for (Connection* connection : all()) connection->renew();
}

void Multiplexer::tick() {
  for (auto& [db, lanes] : databases_) {
    const auto& tracking = lanes[kTracking];
    if (tracking && tracking->is_open() && tracking->is_idle()) tracking->tell({"PING"});
  }
  // Clients can ask for any number of databases that do not exist.
  std::erase_if(databases_, [](const auto& entry) {
    return std::ranges::all_of(entry.second,
                               [](const auto& one) { return !one || (one->is_closed() && one->is_idle()); });
  });
}

bool Multiplexer::is_idle() const { return std::ranges::all_of(all(), &Connection::is_idle); }

bool Multiplexer::tracking_fresh() const {
  return std::ranges::all_of(databases_, [this](const auto& entry) {
    const auto& tracking = entry.second[kTracking];
    return !tracking || !tracking->is_open() ||
           context_.loop.now() - tracking->last_heard() < kLongestTrackingSilence;
  });
}

void Multiplexer::on_needed(Connection& connection) {
  if (connection.options().mode.tracking) {
    if (context_.loop.now() < tracking_refused_until_) return connection.fail(tracking_refusal_);
    is_tracking_ |= node_.state() == Node::State::kUp;
  }
  if (!node_.serve(connection)) connection.fail(node_.outage());
}

void Multiplexer::on_lost(Connection& connection, const Loss& loss) {
  if (loss.kind == Loss::Kind::kModeRefused) return on_mode_refused(connection, loss.cause);
  // Redis closes idle connections as a matter of course, and that fails nobody.
  if (loss.kind == Loss::Kind::kClosed && connection.carry_over()) return on_renewed(connection);
  // Clients can do without the tracking lane.
  if (loss.kind == Loss::Kind::kClosed && connection.options().mode.tracking) {
    on_renewed(connection);
    return connection.fail(loss.cause);
  }
  node_.go_down(loss.cause);
}

void Multiplexer::on_mode_refused(Connection& connection, const std::string& error) {
  if (!connection.options().mode.tracking) return connection.refuse(error);
  const std::string cause = "it refused CLIENT TRACKING: " + error;
  if (std::exchange(tracking_refusal_, cause) != cause) spdlog::warn("upstream {}: {}", node_.name(), cause);
  tracking_refused_until_ = context_.loop.now() + kPauseAfterTrackingRefusal;
  connection.fail(cause);
}

void Multiplexer::on_renewed(Connection& connection) {
  if (connection.options().mode.tracking) context_.notify(&Observer::on_tracking_lost);
}

void Multiplexer::on_unasked(Connection& connection, std::string_view frame) {
  const resp::Value push(frame);
  if (push.type() != '>') return connection.lose_soon({Loss::Kind::kClosed, "it sent more than was asked"});
  if (push[0].text() != "invalidate") return;
  if (push[1].is_null()) return context_.notify(&Observer::on_flush);
  for (const resp::Value key : push[1]) context_.notify(&Observer::on_invalidate, key.text());
}

void Multiplexer::on_read_only() { node_.on_read_only(); }

}  // namespace respite::upstream
