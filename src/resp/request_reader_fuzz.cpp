// However the bytes are cut into reads, the same commands come out, and each survives being re-encoded.
#include <string>

#include "resp/fuzzing.h"
#include "resp/request_reader.h"
#include "resp/writer.h"

namespace respite::fuzzing {
namespace {

using Status = resp::RequestReader::Status;

struct Outcome {
  std::string commands;
  bool failed = false;

  bool operator==(const Outcome&) const = default;
};

Outcome read_in_pieces(std::string_view input, size_t piece) {
  resp::RequestReader reader;
  resp::Buffer commands;
  Status status = Status::kIncomplete;
  for (size_t at = 0; at < input.size() && status == Status::kIncomplete; at += piece) {
    reader.input().append(input.substr(at, piece));
    while ((status = reader.peek({.bytes = 1 << 20})) == Status::kRequest) {
      require(!reader.args().empty());
      resp::write_command(commands, reader.args());
      reader.pop();
    }
    require(status != Status::kMalformed || !reader.error().empty());
    reader.trim();
  }
  return {std::string(commands.view()), status != Status::kIncomplete};
}

}  // namespace

void check(std::string_view input) {
  const Outcome whole = read_in_pieces(input, input.size());
  require(read_in_pieces(input, 1 + input.size() % 7) == whole);
  require(read_in_pieces(whole.commands, whole.commands.size()) == Outcome{whole.commands});
}

}  // namespace respite::fuzzing
