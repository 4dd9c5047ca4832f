#pragma once

#include <functional>
#include <memory>
#include <string>

#include "net/address.h"
#include "net/loop.h"
#include "net/stream.h"

namespace respite::net {

// Accepts connections until it is destroyed. Out of file descriptors, it pauses and tries again.
// A Unix socket replaces a file that a dead process left behind, and is removed at the end.
class Listener {
 public:
  using OnAccept = std::function<void(std::unique_ptr<Stream>)>;

  // Check `error` afterwards.
  Listener(Loop& loop, const Address& address, OnAccept on_accept);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  // Why it is not listening, such as "Address already in use". Empty when it is.
  [[nodiscard]] const std::string& error() const { return error_; }
  // The address it is bound to, with the real port when 0 was asked for.
  [[nodiscard]] const Address& address() const { return address_; }

 private:
  class Acceptor;

  Address address_;
  std::string error_;
  std::shared_ptr<Acceptor> acceptor_;
};

}  // namespace respite::net
