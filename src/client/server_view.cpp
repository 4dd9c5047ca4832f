#include "client/server_view.h"

#include <algorithm>
#include <format>

#include "client/cluster_view.h"
#include "client/connection.h"
#include "resp/writer.h"

namespace respite::client {
namespace {

// These sections count or name the keys of every environment.
bool describes_keys(std::string_view heading) {
  return heading == "# Keyspace\r\n" || heading == "# Keysizes\r\n" || heading == "# Hotkeys\r\n";
}

std::string confined_info(const Shared& shared, std::string_view info) {
  std::string confined;
  bool skipping = false;
  while (!info.empty()) {
    const std::string_view line = info.substr(0, std::min(info.find('\n'), info.size() - 1) + 1);
    info.remove_prefix(line.size());
    if (line == "\r\n") skipping = false;
    if (!skipping) confined += line;
    if (describes_keys(line)) skipping = true;
    if (line != "# Keyspace\r\n") continue;
    for (const auto& [db, keys] : shared.db_sizes) {
      if (keys == 0) continue;
      confined += std::format("db{}:keys={},expires=0,avg_ttl=0\r\n", db, keys);
    }
  }
  return confined;
}

// By its words, so that the secrets of newer servers and of modules are covered too.
bool is_secret(std::string_view setting) {
  constexpr std::array<std::string_view, 6> kWords = {"pass",  "auth", "secret",
                                                      "token", "user", "credential"};
  const std::string name = resp::to_lower(setting);
  return std::ranges::any_of(kWords, [&](std::string_view word) { return name.contains(word); });
}

void write_open_settings(resp::Value settings, resp::Buffer& out) {
  const std::vector<resp::Value> fields = settings.elements();
  std::string kept;
  size_t pairs = 0;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    if (is_secret(fields[i].text())) continue;
    kept.append(fields[i].frame()).append(fields[i + 1].frame());
    ++pairs;
  }
  resp::write_header(out, settings.type(), settings.type() == '%' ? pairs : 2 * pairs);
  out.append(kept);
}

}  // namespace

bool is_asked_upstream(command::Id id) {
  using command::Id;
  return id == Id::kPing || id == Id::kInfo || id == Id::kConfigGet || id == Id::kClusterKeySlot;
}

void write_server_view(const Shared& shared, command::Id id, resp::Value reply, resp::Buffer& out) {
  if (id == command::Id::kInfo && !reply.is_error()) {
    resp::write_text(out, confined_info(shared, reply.text()),
                     reply.type() == '=' ? resp::Protocol::kResp3 : resp::Protocol::kResp2);
  } else if (id == command::Id::kConfigGet && reply.is_aggregate()) {
    write_open_settings(reply, out);
  } else {
    out.append(reply.frame());
  }
}

void run_server_view(Session& session, const command::Request& request, Slot slot) {
  Shared& shared = session.shared;
  const command::Id id = request.spec->id;
  if (!is_asked_upstream(id)) {
    if (!shared.router.is_cluster()) {
      return session.answer(slot, "-ERR This instance has cluster support disabled\r\n");
    }
    return session.answer(slot,
                          cluster_view(id, session.connection.stream()->local_address(), request.protocol));
  }
  resp::Buffer wire;
  shared.prefix.encode(wire, request);
  session.send(session.profile.route(), wire.view(), 1, [&session, id, slot](const upstream::Reply& reply) {
    resp::Buffer out;
    write_server_view(session.shared, id, resp::Value(reply.frame), out);
    session.answer(slot, out.view());
  });
}

}  // namespace respite::client
