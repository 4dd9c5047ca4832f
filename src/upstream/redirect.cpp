#include "upstream/redirect.h"

#include <algorithm>
#include <vector>

#include "resp/words.h"
#include "upstream/route.h"

namespace respite::upstream {
namespace {

std::vector<std::string_view> words_in_slot(std::string_view request, uint16_t slot) {
  std::vector<std::string_view> words;
  for (resp::Value::Iterator command(request), end({}); command != end; ++command) {
    for (const resp::Value word : *command) {
      if (slot_of({.bare = word.text()}) == slot) words.push_back(word.text());
    }
  }
  std::ranges::sort(words);
  return words;
}

}  // namespace

std::optional<Redirect> parse_redirect(std::string_view frame) {
  if (frame.starts_with("-TRYAGAIN Multiple keys request")) return Redirect{Redirect::Kind::kTryAgain};
  if (frame.starts_with("-CLUSTERDOWN ")) return Redirect{Redirect::Kind::kClusterDown};
  const bool is_moved = frame.starts_with("-MOVED ");
  if (!is_moved && !frame.starts_with("-ASK ")) return std::nullopt;

  // "MOVED 3999 host:port", where an IPv6 host has no brackets.
  std::string_view text = resp::Value(frame).text();
  text.remove_prefix(text.find(' ') + 1);
  const size_t space = text.find(' ');
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || space > colon) return std::nullopt;
  const int64_t slot = resp::to_integer(text.substr(0, space)).value_or(-1);
  const int64_t port = resp::to_integer(text.substr(colon + 1)).value_or(0);
  if (slot < 0 || slot >= int64_t{kSlotCount} || port <= 0 || port > UINT16_MAX) return std::nullopt;
  return Redirect{
      is_moved ? Redirect::Kind::kMoved : Redirect::Kind::kAsk,
      static_cast<uint16_t>(slot),
      {.host = std::string(text.substr(space + 1, colon - space - 1)), .port = static_cast<uint16_t>(port)}};
}

std::optional<Redirect> redirect_of(const Reply& reply, uint32_t commands) {
  if (reply.failed() || reply.frame[0] != '-') return std::nullopt;
  // An EXEC that gives an error has run nothing. Of any other sequence, a part may have.
  if (commands > 1 && !starts_with_command(reply.request, "multi")) return std::nullopt;
  return parse_redirect(reply.first_error.empty() ? reply.frame : reply.first_error);
}

bool starts_with_command(std::string_view request, std::string_view lowercase_name) {
  return resp::is_word(resp::Value(request)[0].text(), lowercase_name);
}

bool is_script(std::string_view request) {
  const std::string name = resp::to_lower(resp::Value(request)[0].text());
  return name.starts_with("eval") || name.starts_with("fcall");
}

bool may_share_key(std::string_view request, std::string_view other, uint16_t slot) {
  const std::vector<std::string_view> theirs = words_in_slot(other, slot);
  return std::ranges::any_of(words_in_slot(request, slot),
                             [&](std::string_view word) { return std::ranges::binary_search(theirs, word); });
}

}  // namespace respite::upstream
