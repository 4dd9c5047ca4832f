#include "upstream/pool.h"

#include <algorithm>

namespace respite::upstream {
namespace {

constexpr std::chrono::seconds kLongestIdleTime{30};

}  // namespace

Connection& Pool::lend(Mode mode, Connection::Owner& borrower) {
  std::unique_ptr<Connection> connection;
  const auto match = std::find_if(idle_.rbegin(), idle_.rend(), [mode](const auto& idle) {
    return idle->is_open() && idle->options().mode == mode;
  });
  if (match != idle_.rend()) {
    connection = std::move(*match);
    idle_.erase(std::next(match).base());
    connection->set_owner(borrower);
  } else {
    // The new one replaces an idle one, so that all together stay within `limits.dedicated`.
    if (!idle_.empty()) {
      discard(std::move(idle_.front()));
      idle_.erase(idle_.begin());
    }
    connection = std::make_unique<Connection>(context_.loop, borrower, context_.options(mode));
  }
  Connection& lent = *connection;
  lent_[&lent].connection = std::move(connection);
  return lent;
}

void Pool::take_back(Connection& connection, bool is_clean) {
  Loan loan = std::move(lent_.extract(&connection).mapped());
  connection.set_owner(*this);
  if (is_clean && !loan.is_retired && connection.is_open() && connection.is_idle()) {
    idle_.push_back(std::move(loan.connection));
  } else {
    discard(std::move(loan.connection));
  }
}

void Pool::discard(std::unique_ptr<Connection> connection) {
  connection->cancel();
  context_.dispose_of(std::move(connection));
}

void Pool::wake() {
  for (auto& [key, loan] : lent_) loan.connection->wake();
}

void Pool::retire() {
  for (auto& connection : std::exchange(idle_, {})) discard(std::move(connection));
  for (auto& [key, loan] : lent_) loan.is_retired = true;
}

void Pool::abandon(const std::string& cause) {
  retire();
  for (auto& [key, loan] : lent_) {
    if (!loan.connection->is_closed()) loan.connection->lose_soon({Loss::Kind::kClosed, cause});
  }
}

void Pool::tick() {
  std::erase_if(idle_, [this](const auto& connection) {
    return !connection->is_open() || context_.loop.now() - connection->last_heard() > kLongestIdleTime;
  });
}

}  // namespace respite::upstream
