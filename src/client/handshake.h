#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "client/session.h"

// The commands that set a connection up. Each `run_` function returns its reply.
namespace respite::client {

inline constexpr std::string_view kNotAnInteger = "-ERR value is not an integer or out of range\r\n";

std::string run_auth(Session& session, resp::Args args);
std::string run_hello(Session& session, resp::Args args);
std::string run_reset(Session& session);
void run_select(Session& session, std::string_view index, Slot slot);

// Calls `done`, maybe at once, with the reply to a SELECT of `index` and the database that it leads to.
// After an outage error that is the one asked for, and after any other error the client's present one.
void check_database(Session& session, std::string_view index,
                    std::function<void(int db, std::string_view reply)> done);

}  // namespace respite::client
