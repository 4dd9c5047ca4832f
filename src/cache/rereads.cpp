#include "cache/rereads.h"

namespace respite::cache {

void Rereads::send(const command::Request& request, upstream::ReplySink& sink, uint64_t tag) {
  resp::Buffer command;
  wire_.encode(command, request);
  std::shared_ptr<Readers> alone;
  const std::string route =
      std::to_string(request.db) + ' ' + std::to_string(static_cast<int>(request.protocol));
  // A GETEX that changes the expiry is a write as well.
  const bool writes = request.spec->id == command::Id::kGetEx && request.args.size() > 2;
  auto& readers = sharing_ && !writes ? open_[route + std::string(command.view())] : alone;
  if (!readers) {
    readers = std::make_shared<Readers>();
    wire_.router.begin(wire_.route(request)).append(command.view());
    wire_.router.commit_call([readers](const upstream::Reply& reply) {
      for (const auto& [reader, its_tag] : *readers) reader->on_reply(its_tag, reply);
    });
  }
  readers->emplace_back(&sink, tag);
}

}  // namespace respite::cache
