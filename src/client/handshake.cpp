#include "client/handshake.h"

#include <openssl/crypto.h>
#include <spdlog/spdlog.h>

#include <climits>

#include "client/client_commands.h"
#include "client/connection.h"
#include "config/files.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

constexpr std::string_view kDefaultUser = "default";

bool is_password(std::string_view given, std::string_view expected) {
  return !given.empty() && given.size() == expected.size() &&
         CRYPTO_memcmp(given.data(), expected.data(), given.size()) == 0;
}

// The file is read each time, so a rotated password needs no restart.
bool is_password_in(std::string_view given, const std::string& file) {
  if (file.empty()) return false;
  const config::FileText password = config::read_password_file(file);
  if (!password) spdlog::error("Cannot check a client's password: {}", password.error());
  return password && is_password(given, *password);
}

bool credentials_match(const Shared& shared, std::string_view user, std::string_view password) {
  const config::Settings& settings = shared.settings;
  if (settings.clients.auth == config::ClientAuth::kNone) return true;
  if (!settings.clients_must_authenticate()) return user == kDefaultUser;
  if (!settings.clients.password_file.empty()) {
    return user == kDefaultUser && is_password_in(password, settings.clients.password_file);
  }
  // The app may take up a new password before Respite next connects with it.
  const upstream::Credentials& in_use = shared.router.credentials();
  return user == (in_use.user.empty() ? kDefaultUser : in_use.user) &&
         (is_password(password, in_use.password) ||
          is_password_in(password, settings.upstream.password_file));
}

// Returns an error frame, or nothing.
std::string authenticate(Session& session, std::string_view user, std::string_view password) {
  if (credentials_match(session.shared, user, password)) {
    session.profile.authenticated = true;
    return {};
  }
  session.shared.registry.count_error(metrics::Cause::kAuth);
  return resp::error_frame("WRONGPASS invalid username-password pair or user is disabled.");
}

std::string greeting(const Session& session) {
  const upstream::Router& router = session.shared.router;
  // A client can connect before Redis was ever reached. It is then told the least that Respite accepts.
  const upstream::ServerFacts server =
      router.server().version.empty() ? upstream::ServerFacts{"redis", "7.0.0"} : router.server();
  resp::Buffer out;
  resp::write_map_header(out, 7, session.profile.protocol);
  auto field = [&](std::string_view name, std::string_view frame) {
    resp::write_bulk(out, name);
    out.append(frame);
  };
  field("server", resp::bulk_frame(server.server));
  field("version", resp::bulk_frame(server.version));
  field("proto", resp::integer_frame(static_cast<int64_t>(session.profile.protocol)));
  field("id", resp::integer_frame(static_cast<int64_t>(session.profile.id)));
  field("mode", resp::bulk_frame(router.is_cluster() ? "cluster" : "standalone"));
  field("role", resp::bulk_frame("master"));
  field("modules", "*0\r\n");
  return std::string(out.view());
}

}  // namespace

std::string run_auth(Session& session, resp::Args args) {
  if (args.size() > 3) return resp::error_frame("ERR syntax error");
  const config::Settings& settings = session.shared.settings;
  if (args.size() == 2 && !settings.clients_must_authenticate() &&
      settings.clients.auth != config::ClientAuth::kNone) {
    return resp::error_frame(
        "ERR AUTH <password> called without any password configured for the default user. Are you sure your "
        "configuration is correct?");
  }
  const std::string error = authenticate(session, args.size() == 3 ? args[1] : kDefaultUser, args.back());
  return error.empty() ? std::string(resp::kOk) : error;
}

std::string run_hello(Session& session, resp::Args args) {
  resp::Protocol protocol = session.profile.protocol;
  if (args.size() > 1) {
    const std::optional<int64_t> version = resp::to_integer(args[1]);
    if (!version) return resp::error_frame("ERR Protocol version is not an integer or out of range");
    if (*version != 2 && *version != 3) return resp::error_frame("NOPROTO unsupported protocol version");
    protocol = static_cast<resp::Protocol>(*version);
  }

  resp::Args credentials;
  std::optional<std::string_view> name;
  for (size_t i = 2; i < args.size(); ++i) {
    if (resp::is_word(args[i], "auth") && i + 2 < args.size()) {
      credentials = args.subspan(i + 1, 2);
      i += 2;
    } else if (resp::is_word(args[i], "setname") && i + 1 < args.size()) {
      name = args[++i];
      if (std::string error = name_error("Client names", *name); !error.empty()) return error;
    } else {
      return resp::error_frame("ERR Syntax error in HELLO option '" + std::string(args[i].substr(0, 128)) +
                               "'");
    }
  }

  if (!credentials.empty()) {
    if (std::string error = authenticate(session, credentials[0], credentials[1]); !error.empty())
      return error;
  }
  if (!session.profile.authenticated) {
    return resp::error_frame(
        "NOAUTH HELLO must be called after AUTH, or with its own AUTH <user> <pass> option");
  }
  if (name) session.profile.name = *name;
  session.profile.protocol = protocol;
  return greeting(session);
}

std::string run_reset(Session& session) {
  session.forget_state();
  Profile& profile = session.profile;
  profile.db = 0;
  profile.protocol = resp::Protocol::kResp2;
  profile.authenticated = !session.shared.settings.clients_must_authenticate();
  profile.name.clear();
  return "+RESET\r\n";
}

// A client that overlooks an outage error would go on in the wrong database. So it gets OK, and its next
// upstream connection checks the database. One that keeps its own connection is disconnected instead.
void run_select(Session& session, std::string_view index, Slot slot) {
  check_database(session, index, [&session, slot](int db, std::string_view reply) {
    if (is_outage(reply) && (session.is_watching() || session.is_tracking())) {
      session.answer(slot, reply);
      return session.connection.finish();
    }
    session.profile.db = db;
    session.answer(slot, is_outage(reply) ? resp::kOk : reply);
  });
}

void check_database(Session& session, std::string_view index,
                    std::function<void(int db, std::string_view reply)> done) {
  const std::optional<int64_t> number = resp::to_integer(index);
  if (!number) return done(session.profile.db, kNotAnInteger);
  if (*number < 0 || *number > INT_MAX) return done(session.profile.db, "-ERR DB index is out of range\r\n");
  const auto db = static_cast<int>(*number);
  if (db <= session.shared.highest_valid_db) return done(db, resp::kOk);

  session.shared.router.select(
      db, session.profile.protocol, [&session, db, done = std::move(done)](const upstream::Reply& reply) {
        if (reply.frame != resp::kOk)
          return done(is_outage(reply.frame) ? db : session.profile.db, reply.frame);
        session.shared.highest_valid_db = std::max(session.shared.highest_valid_db, db);
        done(db, reply.frame);
      });
}

}  // namespace respite::client
