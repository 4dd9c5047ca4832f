#include "naming/replies.h"

#include "resp/writer.h"

namespace respite::naming {
namespace {

// In a map every key is a name, and in an array the first element.
void restore_in(resp::Buffer& out, resp::Value aggregate, const NameAsSent& as_sent) {
  out.append(aggregate.header());
  size_t index = 0;
  for (const resp::Value element : aggregate) {
    if (aggregate.type() == '%' ? index % 2 == 0 : index == 0) {
      resp::write_bulk(out, as_sent(element.text()));
    } else {
      out.append(element.frame());
    }
    ++index;
  }
}

}  // namespace

void restore_names(resp::Buffer& out, const command::Spec& spec, resp::Value reply,
                   const NameAsSent& as_sent) {
  using enum command::ReplyNames;
  const bool has_names = spec.reply_names == kFirst || spec.reply_names == kStreams;
  if (!has_names || reply.size() == 0) return out.append(reply.frame());
  if (spec.reply_names == kFirst || reply.type() == '%') return restore_in(out, reply, as_sent);
  out.append(reply.header());
  for (const resp::Value stream : reply) restore_in(out, stream, as_sent);
}

void restore_name_in_error(std::string& error, std::string_view real, std::string_view as_sent) {
  // A name with a line break is never found, since Redis makes that a space. So this stays one line.
  const size_t start = error.find("'" + std::string(real) + "'");
  if (start != std::string::npos) error.replace(start + 1, real.size(), as_sent);
}

}  // namespace respite::naming
