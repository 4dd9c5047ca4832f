// The input is a command's words, a newline, then a reply. The request must go out as one command with every
// key prefixed and nothing else changed, and stripping must always leave one well-formed reply.
#include <algorithm>
#include <functional>

#include "command/sample_table.h"
#include "prefix/prefix.h"
#include "resp/fuzzing.h"

namespace respite::fuzzing {
namespace {

const prefix::Prefix kPrefix("p");

bool is_one_frame(std::string_view bytes) {
  resp::ReplyScanner scanner;
  return scanner.scan(bytes) == resp::ReplyScanner::Status::kComplete && scanner.size() == bytes.size();
}

void check_request(const command::sample::Call& call) {
  require(std::ranges::adjacent_find(call.keys, std::greater_equal()) == call.keys.end());
  require(call.keys.empty() || (call.keys.front() > 0 && call.keys.back() < call.args.size()));
  std::vector<uint32_t> written;
  command::find_written_keys(*call.spec, call.args, written);
  require(std::ranges::includes(call.keys, written));
  require(command::blocks(*call.spec, call.args).value_or(std::chrono::milliseconds(0)).count() >= 0);
  const std::string_view refusal = prefix::Prefix::refusal(call.request());
  require(refusal.empty() || is_one_frame(refusal));

  resp::Buffer out;
  kPrefix.encode(out, call.request());
  require(is_one_frame(out.view()));
  const std::vector<resp::Value> sent = resp::Value(out.view()).elements();
  for (uint32_t at = 0; at < call.args.size(); ++at) {
    if (std::ranges::binary_search(call.keys, at)) {
      require(sent[at].text() == "p:" + std::string(call.args[at]));
    } else if (call.spec->request_names == command::RequestNames::kNone) {
      require(sent[at].text() == call.args[at]);
    }
  }
}

void check_reply(const command::Spec& spec, std::string_view frame) {
  resp::Buffer out;
  kPrefix.strip_reply(out, spec, frame);
  require(is_one_frame(out.view()));
  require(prefix::Prefix::needs_strip(spec, frame) || out.view() == frame);
  out.clear();
  require(kPrefix.strip_push(out, frame) ? is_one_frame(out.view()) : out.empty());
}

}  // namespace

void check(std::string_view input) {
  static command::Table table;
  if (!table.loaded()) command::sample::load(table);

  const size_t newline = input.find('\n');
  const command::sample::Call call(table, input.substr(0, newline));
  if (call.spec == nullptr) return require(is_one_frame(table.unknown_error(call.args)));
  if (call.is_valid()) check_request(call);

  const std::string_view rest = input.substr(newline + 1);
  resp::ReplyScanner scanner;
  if (scanner.scan(rest) != resp::ReplyScanner::Status::kComplete) return;
  check_reply(*call.spec, rest.substr(0, scanner.size()));
}

}  // namespace respite::fuzzing
