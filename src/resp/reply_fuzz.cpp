// A reply ends at the same byte however it arrives, and its elements are exactly its bytes.
#include "resp/fuzzing.h"
#include "resp/reply.h"

namespace respite::fuzzing {
namespace {

using Status = resp::ReplyScanner::Status;

void walk(resp::Value value, int depth) {
  require(value.text().size() < value.frame().size());
  require(value.integer(0) == value.integer(1) || value.integer(1) == 1);
  require(value.field("a").frame().size() < value.frame().size());
  require(value[value.size()].type() == '\0');
  if (!value.is_aggregate() || depth == 8) return;
  size_t count = 0;
  size_t bytes = value.header().size();
  for (const resp::Value element : value) {
    walk(element, depth + 1);
    ++count;
    bytes += element.frame().size();
  }
  require(count == value.size() && bytes == value.frame().size());
}

}  // namespace

void check(std::string_view input) {
  resp::ReplyScanner whole;
  const Status status = whole.scan(input);

  resp::ReplyScanner in_pieces;
  Status last = in_pieces.scan({});
  for (size_t size = 1; size <= input.size() && last == Status::kIncomplete; ++size) {
    last = in_pieces.scan(input.substr(0, size));
    require(last != Status::kIncomplete || in_pieces.size() > size);
    require(status != Status::kComplete || in_pieces.size() <= whole.size());
  }
  require(last == status);
  if (status != Status::kComplete) return;
  require(in_pieces.size() == whole.size());
  walk(resp::Value(input.substr(0, whole.size())), 0);
}

}  // namespace respite::fuzzing
