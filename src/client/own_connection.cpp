#include "client/own_connection.h"

#include "client/connection.h"

namespace respite::client {

KeptRoute::KeptRoute(const upstream::Route& route) : route_(route) {
  if (route.key) stored_key_.append(route.key->prefix).append(route.key->bare);
}

upstream::Route KeptRoute::get() const {
  upstream::Route route = route_;
  if (route.key) route.key = {.bare = stored_key_};
  return route;
}

OwnConnection::OwnConnection(Session& session)
    : session_(session),
      link_(
          session.shared.router, [this](std::string_view push) { tracking_.on_push(push); },
          [this](std::string_view error) {
            if (is_watching()) session_.connection.finish(error);
            if (tracking_.is_on()) tracking_.on_lost(error);
          }),
      tracking_(session) {}

bool OwnConnection::open(const upstream::Route& route, const Callback& done) {
  if (link_.open(route)) return true;
  done({limit_error(session_.shared, "dedicated"), upstream::Failure::kNotSent});
  return false;
}

void OwnConnection::send(const upstream::Route& route, std::string_view encoded, uint32_t commands,
                         Callback done) {
  tracking_.before_command(route);
  link_.send(route, encoded, commands, std::move(done));
}

void OwnConnection::settle() {
  if (!has_state()) link_.release();
}

void OwnConnection::close() {
  watched.reset();
  tracking_.forget();
  link_.close();
}

void OwnConnection::unblock(bool client_left) {
  if (!is_blocked()) return;
  if (client_left) return link_.hang_up();
  if (const std::optional<int64_t> id = link_.client_id()) {
    session_.shared.router.call(blocked->get(), {"CLIENT", "UNBLOCK", std::to_string(*id)},
                                [](const upstream::Reply& /*unblocked*/) {});
  }
}

}  // namespace respite::client
