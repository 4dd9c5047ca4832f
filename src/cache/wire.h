#pragma once

#include <string_view>

#include "command/spec.h"
#include "prefix/prefix.h"
#include "prefix/scripts.h"
#include "resp/buffer.h"
#include "upstream/router.h"

namespace respite::cache {

// How a command with bare names reaches Redis, and how its reply gets bare names back.
struct Wire {
  upstream::Router& router;
  const prefix::Prefix& prefix;
  prefix::Scripts& scripts;

  [[nodiscard]] upstream::Route route(int db, resp::Protocol protocol, std::string_view key) const {
    return {.db = db, .protocol = protocol, .key = upstream::Key{prefix.text(), key}};
  }
  [[nodiscard]] upstream::Route route(const command::Request& request) const {
    if (request.keys.empty()) return {.db = request.db, .protocol = request.protocol};
    return route(request.db, request.protocol, request.args[request.keys.front()]);
  }

  void encode(resp::Buffer& out, const command::Request& request) const {
    if (request.spec->handling == command::Handling::kScript) {
      scripts.encode(out, request);
    } else {
      prefix.encode(out, request);
    }
  }

  // Returns `frame` itself when it holds no names, and otherwise a view of `scratch`.
  std::string_view strip(const command::Spec& spec, std::string_view frame, resp::Buffer& scratch) const {
    const bool script = spec.handling == command::Handling::kScript;
    if (script ? !prefix::Scripts::needs_strip(spec, frame) : !prefix::Prefix::needs_strip(spec, frame)) {
      return frame;
    }
    if (script) {
      scripts.strip_reply(scratch, spec, frame);
    } else {
      prefix.strip_reply(scratch, spec, frame);
    }
    return scratch.view();
  }
};

}  // namespace respite::cache
