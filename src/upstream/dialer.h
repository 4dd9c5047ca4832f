#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "config/settings.h"
#include "net/connect.h"
#include "net/tls.h"
#include "resp/words.h"
#include "upstream/router.h"

namespace respite::upstream {

// The state that a connection is put in before it carries any command.
struct Mode {
  int db = 0;
  resp::Protocol protocol = resp::Protocol::kResp2;
  bool tracking = false;

  bool operator==(const Mode&) const = default;
};

// What the server says about itself and the connection.
struct Greeting {
  ServerFacts facts;
  std::string mode;  // "standalone", "cluster" or "sentinel"
  bool is_replica = false;
  int64_t client_id = 0;
  net::Address peer;
};

// A stream that is ready for commands, or null and the cause, which never holds the password.
struct Dialled {
  std::unique_ptr<net::Stream> stream;
  Greeting greeting;
  std::string error;
  // The server is well, and refused only the `Mode`. `error` is then its own text.
  bool mode_refused = false;
};

// Makes connections that are encrypted, logged in and in their mode. Nothing else is sent until the server
// has agreed to all of that, so no command can run as the wrong user or in the wrong database.
class Dialer {
 public:
  using Done = std::function<void(Dialled)>;

  // A `password_file` replaces the password, and is read again for each connection.
  Dialer(net::Loop& loop, const config::Upstream& settings, Credentials credentials,
         std::string password_file);

  // As `net::connect`: `done` comes in a later turn, unless the result is destroyed first.
  [[nodiscard]] std::unique_ptr<net::Connecting> dial(const net::Address& address, Mode mode, Done done);

  [[nodiscard]] const Credentials& credentials() const { return credentials_; }

 private:
  class Handshake;

  // Returns why the file cannot be read, or nothing.
  std::string read_password();

  net::Loop& loop_;
  std::unique_ptr<net::Tls> tls_;
  Credentials credentials_;
  std::string password_file_;
};

}  // namespace respite::upstream
