#include "resp/writer.h"

#include <algorithm>
#include <charconv>

namespace respite::resp {

char* put_long_header(char* to, char type, int64_t number) {
  *to = type;
  return put_bytes(std::to_chars(to + 1, to + kMaxHeaderSize - 2, number).ptr, "\r\n");
}

void write_integer(Buffer& out, int64_t number) {
  char* start = out.prepare(kMaxHeaderSize).data();
  out.commit(static_cast<size_t>(put_long_header(start, ':', number) - start));
}

void write_map_header(Buffer& out, size_t pairs, Protocol protocol) {
  if (protocol == Protocol::kResp3) {
    write_header(out, '%', pairs);
  } else {
    write_header(out, '*', pairs * 2);
  }
}

void write_text(Buffer& out, std::string_view text, Protocol protocol) {
  if (protocol == Protocol::kResp2) return write_bulk(out, text);
  constexpr std::string_view kFormat = "txt:";
  write_header(out, '=', kFormat.size() + text.size());
  out.append(kFormat);
  out.append(text);
  out.append("\r\n");
}

void write_command(Buffer& out, Args args) {
  write_header(out, '*', args.size());
  for (std::string_view word : args) write_bulk(out, word);
}

std::string error_frame(std::string_view message) {
  std::string frame = "-" + std::string(message);
  std::replace_if(frame.begin(), frame.end(), [](char c) { return c == '\r' || c == '\n'; }, ' ');
  return frame + "\r\n";
}

std::string integer_frame(int64_t number) { return ":" + std::to_string(number) + "\r\n"; }

std::string bulk_frame(std::string_view bytes) {
  Buffer out;
  write_bulk(out, bytes);
  return std::string(out.view());
}

}  // namespace respite::resp
