#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <string>

#include "net/address.h"
#include "net/loop.h"
#include "net/stream.h"

namespace respite::net {

class Tls;

// An attempt to connect. Destroying it ends the attempt without a call, which is how callers time out.
class Connecting {
 public:
  virtual ~Connecting() = default;
};

using Connected = std::expected<std::unique_ptr<Stream>, std::string>;
// It may destroy the attempt.
using OnConnect = std::function<void(Connected)>;

// Resolves the name anew, tries each of its addresses, and verifies the server's chain and name if `tls` is
// not null. `done` is called once, in a later turn. A stuck name lookup holds up neither the loop nor the
// exit.
[[nodiscard]] std::unique_ptr<Connecting> connect(Loop& loop, const Address& address, Tls* tls,
                                                  OnConnect done);

}  // namespace respite::net
