#include "client/client_commands.h"

#include <algorithm>
#include <format>

#include "client/connection.h"
#include "client/own_connection.h"
#include "client/server.h"
#include "client/subscriptions.h"
#include "client/transaction.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

constexpr size_t kLongestName = 4096;

std::string address_field(const net::Address& address) {
  return address.is_unix() ? address.path + ":0" : address.text();
}

// Every field of Redis 7.0, since some libraries fail on a missing one.
std::string describe_client(Session& session) {
  const Profile& profile = session.profile;
  const Connection& connection = session.connection;
  if (connection.stream() == nullptr) return {};
  auto seconds_since = [&](net::Clock::time_point then) {
    return std::chrono::duration_cast<std::chrono::seconds>(session.shared.loop.now() - then).count();
  };
  auto subscribed = [&](Subscriptions::Kind kind) {
    return session.is_subscribed() ? session.subscriptions().count(kind) : 0;
  };
  const int64_t redirect = session.tracking_redirect();
  const std::string flags = std::string(session.is_subscribed() ? "P" : "") +
                            (session.transaction ? "x" : "") + (session.is_blocked() ? "b" : "") +
                            (redirect >= 0 ? "t" : "");
  const std::string& user = session.shared.settings.upstream.user;
  return std::format(
      "id={} addr={} laddr={} fd={} name={} age={} idle={} flags={} db={} sub={} psub={} ssub={} multi={} "
      "qbuf={} qbuf-free=0 argv-mem=0 multi-mem=0 rbs=0 rbp=0 obl=0 oll=0 omem={} tot-mem={} events=r cmd={} "
      "user={} redir={} resp={} lib-name={} lib-ver={}\n",
      profile.id, address_field(connection.stream()->peer_address()),
      address_field(connection.stream()->local_address()), connection.stream()->fd(), profile.name,
      seconds_since(profile.connected), seconds_since(profile.last_active), flags.empty() ? "N" : flags,
      profile.db, subscribed(Subscriptions::kChannel), subscribed(Subscriptions::kPattern),
      subscribed(Subscriptions::kShard),
      session.transaction ? static_cast<int64_t>(session.transaction->size()) : -1,
      connection.requests_buffered(), connection.replies_buffered(),
      connection.requests_buffered() + connection.replies_buffered(),
      profile.last_command != nullptr ? profile.last_command->name : "NULL", user.empty() ? "default" : user,
      redirect, static_cast<int>(profile.protocol), profile.library, profile.library_version);
}

std::string text_frame(std::string_view text, resp::Protocol protocol) {
  resp::Buffer out;
  resp::write_text(out, text, protocol);
  return std::string(out.view());
}

std::string list_clients(Session& session, resp::Args options) {
  Server& server = session.shared.server;
  std::string list;
  if (options.size() >= 2 && resp::is_word(options[0], "id")) {
    for (std::string_view word : options.subspan(1)) {
      const std::optional<int64_t> id = resp::to_integer(word);
      if (!id) return resp::error_frame("ERR Invalid client ID");
      if (Connection* found = server.find(*id)) list += describe_client(found->session());
    }
    return text_frame(list, session.profile.protocol);
  }

  const bool by_type = options.size() == 2 && resp::is_word(options[0], "type");
  if (!by_type && !options.empty()) return resp::error_frame("ERR syntax error");
  const std::string type = by_type ? resp::to_lower(options[1].substr(0, 128)) : "";
  constexpr std::array<std::string_view, 5> kTypes = {"normal", "pubsub", "master", "replica", "slave"};
  if (by_type && !std::ranges::contains(kTypes, type)) {
    return resp::error_frame(std::format("ERR Unknown client type '{}'", options[1].substr(0, 128)));
  }
  for (const auto& [id, connection] : server.connections()) {
    Session& other = connection->session();
    if (!by_type || type == (other.is_subscribed() ? "pubsub" : "normal")) list += describe_client(other);
  }
  return text_frame(list, session.profile.protocol);
}

std::string set_name(std::string& field, std::string_view what, std::string_view name) {
  if (std::string error = name_error(what, name); !error.empty()) return error;
  field = name;
  return std::string(resp::kOk);
}

}  // namespace

std::string name_error(std::string_view what, std::string_view name) {
  if (name.size() > kLongestName) {
    return resp::error_frame(std::format("ERR respite: {} may have at most {} bytes", what, kLongestName));
  }
  if (std::ranges::all_of(name, [](char c) { return c >= '!' && c <= '~'; })) return {};
  return resp::error_frame(
      std::format("ERR {} cannot contain spaces, newlines or special characters.", what));
}

bool is_client_command(command::Id id) {
  using command::Id;
  return id == Id::kClientId || id == Id::kClientInfo || id == Id::kClientList || id == Id::kClientGetName ||
         id == Id::kClientSetName || id == Id::kClientSetInfo;
}

std::string run_client_command(Session& session, const command::Request& request) {
  using command::Id;
  Profile& profile = session.profile;
  const resp::Args args = request.args;
  switch (request.spec->id) {
    case Id::kClientId:
      return resp::integer_frame(static_cast<int64_t>(profile.id));
    case Id::kClientInfo:
      return text_frame(describe_client(session), profile.protocol);
    case Id::kClientList:
      return list_clients(session, args.subspan(2));
    case Id::kClientGetName:
      return profile.name.empty() ? std::string(resp::null_frame(profile.protocol))
                                  : resp::bulk_frame(profile.name);
    case Id::kClientSetName:
      return set_name(profile.name, "Client names", args[2]);
    default:
      if (resp::is_word(args[2], "lib-name")) return set_name(profile.library, "lib-name", args[3]);
      if (resp::is_word(args[2], "lib-ver")) return set_name(profile.library_version, "lib-ver", args[3]);
      return resp::error_frame(std::format("ERR Unrecognized option '{}'", args[2].substr(0, 128)));
  }
}

}  // namespace respite::client
