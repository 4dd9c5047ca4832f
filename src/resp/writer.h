#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "resp/buffer.h"
#include "resp/words.h"

namespace respite::resp {

inline constexpr std::string_view kOk = "+OK\r\n";

constexpr std::string_view null_frame(Protocol protocol) {
  return protocol == Protocol::kResp3 ? "_\r\n" : "$-1\r\n";
}

// The most that `put_header` writes: a type, a 64-bit number and a line ending.
inline constexpr size_t kMaxHeaderSize = 23;

// The `put_` functions write into prepared space, and return the end of what they wrote.
char* put_long_header(char* to, char type, int64_t number);

inline char* put_header(char* to, char type, size_t number) {
  if (number >= 1000) return put_long_header(to, type, static_cast<int64_t>(number));
  *to++ = type;
  if (number >= 100) *to++ = static_cast<char>('0' + number / 100);
  if (number >= 10) *to++ = static_cast<char>('0' + number / 10 % 10);
  *to++ = static_cast<char>('0' + number % 10);
  *to++ = '\r';
  *to++ = '\n';
  return to;
}

inline char* put_bytes(char* to, std::string_view bytes) {
  if (!bytes.empty()) std::memcpy(to, bytes.data(), bytes.size());
  return to + bytes.size();
}

// `type` is '*' for an array, '%' a map, '~' a set, '>' a push.
inline void write_header(Buffer& out, char type, size_t count) {
  char* start = out.prepare(kMaxHeaderSize).data();
  out.commit(static_cast<size_t>(put_header(start, type, count) - start));
}

// One bulk string that holds `head` followed by `tail`.
inline void write_bulk(Buffer& out, std::string_view head, std::string_view tail = {}) {
  const size_t size = head.size() + tail.size();
  char* start = out.prepare(kMaxHeaderSize + size + 2).data();
  char* end = put_bytes(put_bytes(put_bytes(put_header(start, '$', size), head), tail), "\r\n");
  out.commit(static_cast<size_t>(end - start));
}

void write_integer(Buffer& out, int64_t number);
// A map in RESP3, and a flat array in RESP2.
void write_map_header(Buffer& out, size_t pairs, Protocol protocol);
// Verbatim text in RESP3, and a bulk string in RESP2.
void write_text(Buffer& out, std::string_view text, Protocol protocol);

void write_command(Buffer& out, Args args);
inline void write_command(Buffer& out, std::initializer_list<std::string_view> args) {
  write_command(out, Args(args.begin(), args.size()));
}

// `message` starts with its code, such as "ERR". Line breaks in it become spaces, so it stays one reply.
std::string error_frame(std::string_view message);
std::string integer_frame(int64_t number);
std::string bulk_frame(std::string_view bytes);

}  // namespace respite::resp
