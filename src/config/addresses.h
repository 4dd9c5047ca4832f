#pragma once

#include <string>
#include <string_view>

#include "config/settings.h"
#include "config/values.h"

// Addresses and upstream URLs as text. No problem quotes the text, which may hold a password.
namespace respite::config {

Problem parse_address(std::string_view text, Address& value);  // host:port, [::1]:port or unix:/path

// Whether only this machine can connect to it.
bool is_private(const Address& address);

// Sets the fields of `value` that come from `upstream.url`.
Problem parse_url(std::string_view text, Upstream& value);
// The password is masked.
std::string format_url(const Upstream& value);

}  // namespace respite::config
