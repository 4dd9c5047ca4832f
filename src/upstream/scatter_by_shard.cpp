#include <algorithm>
#include <array>
#include <vector>

#include "resp/writer.h"
#include "upstream/scatter.h"

namespace respite::upstream {
namespace {

enum class Agreement : uint8_t {
  kSame,     // Every primary gives the same reply.
  kJoined,   // Their lists, one after another.
  kLeast,    // Element by element, the smallest number.
  kGreatest  // Element by element, the largest: only a channel's own primary has its subscribers.
};

struct BroadcastRule {
  std::string_view command;
  std::string_view subcommand;
  Agreement agreement;
};

constexpr auto kBroadcastRules = std::to_array<BroadcastRule>({
    {"script", "load", Agreement::kSame},
    {"script", "flush", Agreement::kSame},
    {"script", "exists", Agreement::kLeast},
    {"function", "load", Agreement::kSame},
    {"function", "delete", Agreement::kSame},
    {"function", "flush", Agreement::kSame},
    {"function", "restore", Agreement::kSame},
    {"config", "set", Agreement::kSame},
    {"pubsub", "shardchannels", Agreement::kJoined},
    {"pubsub", "shardnumsub", Agreement::kGreatest},
});

class ShardScatter final : public Scatter {
 public:
  ShardScatter(Agreement agreement, std::string_view request, size_t shards)
      : agreement_(agreement), request_(request), shards_(shards) {}

  [[nodiscard]] size_t size() const override { return shards_; }
  [[nodiscard]] std::optional<uint16_t> slot(size_t /*part*/) const override { return std::nullopt; }
  void encode(size_t /*part*/, resp::Buffer& out) const override { out.append(request_); }

 private:
  void take_value(size_t /*part*/, resp::Value value) override { replies_.emplace_back(value.frame()); }

  void merge(resp::Buffer& out) override {
    if (agreement_ == Agreement::kSame) return out.append(replies_.front());
    std::vector<resp::Value> elements;
    for (const std::string& reply : replies_) {
      size_t index = agreement_ == Agreement::kJoined ? elements.size() : 0;
      for (const resp::Value element : resp::Value(reply)) {
        if (index == elements.size()) elements.push_back(element);
        resp::Value& kept = elements[index++];
        if (agreement_ == Agreement::kLeast ? element.integer() < kept.integer()
                                            : element.integer() > kept.integer()) {
          kept = element;
        }
      }
    }
    const char type = replies_.front()[0];
    resp::write_header(out, type, type == '%' ? elements.size() / 2 : elements.size());
    for (const resp::Value element : elements) out.append(element.frame());
  }

  Agreement agreement_;
  std::string request_;
  size_t shards_;
  std::vector<std::string> replies_;
};

}  // namespace

std::unique_ptr<Scatter> Scatter::by_shard(std::string_view request, size_t shards) {
  const resp::Value words(request);
  const std::string_view name = words[0].text();
  const auto rule = std::ranges::find_if(kBroadcastRules, [&](const BroadcastRule& each) {
    return resp::is_word(name, each.command) && resp::is_word(words[1].text(), each.subcommand);
  });
  if (rule == kBroadcastRules.end() || shards < 2) return nullptr;
  return std::make_unique<ShardScatter>(rule->agreement, request, shards);
}

}  // namespace respite::upstream
