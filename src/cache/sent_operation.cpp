#include "cache/sent_operation.h"

#include <algorithm>

#include "resp/writer.h"

namespace respite::cache {
namespace {

bool spans_slots(const Wire& wire, const command::Request& request) {
  const auto slot = [&](uint32_t position) {
    return upstream::slot_of({wire.prefix.text(), request.args[position]});
  };
  return std::ranges::adjacent_find(request.keys, std::not_equal_to(), slot) != request.keys.end();
}

}  // namespace

// Revocations stay outside the transaction, since a full Redis 7.0 refuses even a delete inside one.
void SentOperation::send(const command::Request& request, Done done) {
  done_ = std::move(done);
  upstream::Router& router = shared_.wire.router;
  const auto parts = operation_.parts();
  const bool by_key = operation_.is_separable() && router.is_cluster() && spans_slots(shared_.wire, request);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].kind == Operation::Part::Kind::kRevocation) {
      const upstream::Route route =
          shared_.wire.route(request.db, request.protocol, operation_.key(parts[i].key));
      operation_.encode(parts[i], request, router.begin(route));
      router.commit(upstream::discard_reply(), 0);
    } else if (units_.empty() || (by_key && parts[i].key != parts[i - 1].key)) {
      units_.push_back({.first = i, .count = 1});
    } else {
      ++units_.back().count;
    }
  }
  unanswered_ = units_.size();
  for (size_t i = 0; i < units_.size(); ++i) send_unit(i, request);
  if (units_.empty()) conclude();
}

void SentOperation::send_unit(size_t index, const command::Request& request) {
  const auto parts = operation_.parts().subspan(units_[index].first, units_[index].count);
  const bool atomic = parts.size() > 1;
  const std::string_view key = operation_.key(parts.front().key);
  resp::Buffer& out = shared_.wire.router.begin(shared_.wire.route(request.db, request.protocol, key));
  if (atomic) resp::write_command(out, {"multi"});
  for (const Operation::Part& part : parts) operation_.encode(part, request, out);
  if (atomic) resp::write_command(out, {"exec"});
  shared_.wire.router.commit(*this, index, static_cast<uint32_t>(parts.size()) + (atomic ? 2 : 0));
}

void SentOperation::on_reply(uint64_t tag, const upstream::Reply& reply) {
  // The client sent no transaction, so it is told why this one was aborted.
  const bool aborted = resp::Value(reply.frame).is_error("EXECABORT") && !reply.first_error.empty();
  units_[tag].reply = aborted ? reply.first_error : reply.frame;
  units_[tag].failed = reply.failed();
  if (--unanswered_ == 0) conclude();
}

void SentOperation::conclude() {
  resp::Buffer out;
  if (const auto failed = std::ranges::find_if(units_, &Unit::failed); failed != units_.end()) {
    operation_.fail(failed->reply, out);
  } else {
    boost::container::small_vector<resp::Value, 3> replies(operation_.parts().size());
    for (const Unit& unit : units_) {
      const resp::Value reply(unit.reply);
      std::fill_n(&replies[unit.first], unit.count, reply);
      if (unit.count == 1 || reply.size() != unit.count) continue;
      size_t next = unit.first;
      for (const resp::Value element : reply) replies[next++] = element;
    }
    operation_.finish({replies.data(), replies.size()}, out);
  }
  std::exchange(done_, nullptr)(out.view());
}

}  // namespace respite::cache
