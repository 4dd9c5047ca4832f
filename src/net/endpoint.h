#pragma once

#include <sys/un.h>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "net/address.h"

namespace respite::net {

using Endpoint = boost::asio::generic::stream_protocol::endpoint;
using Socket = boost::asio::generic::stream_protocol::socket;

// For a Unix socket or a numeric host. Anything else sets `error`.
inline Endpoint to_endpoint(const Address& address, boost::system::error_code& error) {
  if (!address.is_unix()) {
    return boost::asio::ip::tcp::endpoint(boost::asio::ip::make_address(address.host, error), address.port);
  }
  sockaddr_un local{.sun_family = AF_UNIX};
  if (address.path.size() >= sizeof local.sun_path) error = boost::asio::error::name_too_long;
  address.path.copy(local.sun_path, sizeof local.sun_path - 1);
  return {&local, sizeof local};
}

}  // namespace respite::net
