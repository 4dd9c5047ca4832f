#include "upstream/router.h"

#include <unordered_map>
#include <vector>

#include "resp/writer.h"

namespace respite::upstream {

ReplySink& discard_reply() {
  struct Discard final : ReplySink {
    void on_reply(uint64_t /*tag*/, const Reply& /*reply*/) override {}
  };
  static Discard sink;
  return sink;
}

class Router::Calls final : public ReplySink {
 public:
  uint64_t add(Callback done) {
    waiting_.emplace(++last_tag_, std::move(done));
    return last_tag_;
  }

  void on_reply(uint64_t tag, const Reply& reply) override { waiting_.extract(tag).mapped()(reply); }

 private:
  std::unordered_map<uint64_t, Callback> waiting_;
  uint64_t last_tag_ = 0;
};

void Router::commit_call(Callback done, uint32_t commands) {
  if (!calls_) calls_ = std::make_shared<Calls>();
  commit(*calls_, calls_->add(std::move(done)), commands);
}

void Router::call(const Route& route, resp::Args args, Callback done) {
  resp::write_command(begin(route), args);
  commit_call(std::move(done));
}

void Router::broadcast(Route route, resp::Args args, std::function<void(std::span<const Reply>)> done) {
  struct Gathering {
    std::vector<std::string> frames;
    std::vector<Reply> replies;
    size_t missing;
    std::function<void(std::span<const Reply>)> done;
  };
  const size_t count = shard_count();
  const auto gathering = std::make_shared<Gathering>(
      Gathering{std::vector<std::string>(count), std::vector<Reply>(count), count, std::move(done)});
  route.key.reset();
  for (size_t shard = 0; shard < count; ++shard) {
    route.shard = shard;
    call(route, args, [gathering, shard](const Reply& reply) {
      gathering->frames[shard] = reply.frame;
      gathering->replies[shard] = {gathering->frames[shard], reply.failure};
      if (--gathering->missing == 0) gathering->done(gathering->replies);
    });
  }
}

// A connection selects its database before anything else, and a refusal becomes the reply of all that waited.
void Router::select(int db, resp::Protocol protocol, Callback done) {
  call({.db = db, .protocol = protocol}, {"PING"}, [done = std::move(done)](const Reply& reply) {
    done(resp::Value(reply.frame).is_error() ? reply : Reply{resp::kOk});
  });
}

}  // namespace respite::upstream
