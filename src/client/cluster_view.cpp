#include "client/cluster_view.h"

#include <format>

#include "resp/writer.h"

namespace respite::client {
namespace {

constexpr std::string_view kNodeId = "0000000000000000000000000072657370697465";
constexpr std::string_view kAllSlots = ":0\r\n:16383\r\n";
constexpr std::string_view kClusterInfo =
    "cluster_state:ok\r\ncluster_slots_assigned:16384\r\ncluster_slots_ok:16384\r\ncluster_slots_pfail:0\r\n"
    "cluster_slots_fail:0\r\ncluster_known_nodes:1\r\ncluster_size:1\r\ncluster_current_epoch:1\r\n"
    "cluster_my_epoch:1\r\n";

void write_shards(resp::Buffer& out, const net::Address& self, resp::Protocol protocol) {
  out.append("*1\r\n");
  resp::write_map_header(out, 2, protocol);
  resp::write_bulk(out, "slots");
  out.append("*2\r\n");
  out.append(kAllSlots);
  resp::write_bulk(out, "nodes");
  out.append("*1\r\n");
  const std::initializer_list<std::pair<std::string_view, std::string>> fields = {
      {"id", resp::bulk_frame(kNodeId)},      {"port", resp::integer_frame(self.port)},
      {"ip", resp::bulk_frame(self.host)},    {"endpoint", resp::bulk_frame(self.host)},
      {"role", resp::bulk_frame("master")},   {"replication-offset", resp::integer_frame(0)},
      {"health", resp::bulk_frame("online")},
  };
  resp::write_map_header(out, fields.size(), protocol);
  for (const auto& [name, frame] : fields) {
    resp::write_bulk(out, name);
    out.append(frame);
  }
}

}  // namespace

std::string cluster_view(command::Id id, const net::Address& self, resp::Protocol protocol) {
  using command::Id;
  resp::Buffer out;
  switch (id) {
    case Id::kClusterInfo:
      resp::write_text(out, kClusterInfo, protocol);
      break;
    case Id::kClusterMyId:
      return resp::bulk_frame(kNodeId);
    case Id::kClusterNodes:
      resp::write_text(
          out,
          std::format("{} {}:{}@0 myself,master - 0 0 1 connected 0-16383\n", kNodeId, self.host, self.port),
          protocol);
      break;
    case Id::kClusterShards:
      write_shards(out, self, protocol);
      break;
    case Id::kClusterSlots:
      out.append("*1\r\n*3\r\n" + std::string(kAllSlots) + "*4\r\n" + resp::bulk_frame(self.host) +
                 resp::integer_frame(self.port) + resp::bulk_frame(kNodeId));
      resp::write_map_header(out, 0, protocol);
      break;
    default:
      return std::string(resp::kOk);
  }
  return std::string(out.view());
}

}  // namespace respite::client
