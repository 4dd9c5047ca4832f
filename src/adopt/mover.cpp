#include "adopt/mover.h"

namespace respite::adopt {
namespace {

constexpr std::string_view kRename =
#include "adopt/rename.lua.inc"
    ;
constexpr std::string_view kSource =
#include "adopt/source.lua.inc"
    ;
constexpr std::string_view kTarget =
#include "adopt/target.lua.inc"
    ;

// A page's keys travel together up to this many bytes each. Larger ones go alone, which bounds memory.
constexpr std::string_view kSmallDump = "16384";
constexpr size_t kMostKeysNamed = 10;

}  // namespace

void Mover::move(std::span<const std::string> names) {
  std::vector<Move> moves;
  moves.reserve(names.size());
  for (const std::string& name : names) {
    moves.push_back({.name = name, .source = selection_.source(name), .target = selection_.target(name)});
  }
  for (Move& move : moves) {
    if (link_.same_slot(move.source, move.target)) {
      rename(move);
    } else {
      read_source(move);
    }
  }
  link_.wait();
  for (Move& move : moves) {
    if (move.is_large && link_.error().empty()) read_source(move);
    link_.wait();
  }
}

void Mover::rename(Move& move) {
  link_.send(move.source, {"EVAL", kRename, "2", move.source, move.target}, [&](resp::Value reply) {
    if (reply.text() == "moved") ++moved_;
    if (reply.text() == "taken") count_blocked(move);
  });
}

void Mover::read_source(Move& move) {
  const std::string_view most = move.is_large ? "" : kSmallDump;
  link_.send(move.source, {"EVAL", kSource, "1", move.source, "read", most}, [&](resp::Value reply) {
    if (reply.text() == "large") move.is_large = true;
    if (!reply.is_aggregate()) return;
    move.digest = reply[0].text();
    write_target(move, reply[1].text(), reply[2].text());
  });
}

void Mover::write_target(Move& move, std::string_view dump, std::string_view expiry) {
  move.receipt = selection_.receipt(move.target);
  link_.send(move.target,
             {"EVAL", kTarget, "2", move.target, move.receipt, "write", move.digest, dump, expiry},
             [&](resp::Value reply) {
               if (reply.text() == "written") delete_source(move);
               if (reply.text() == "taken") count_blocked(move);
             });
}

void Mover::delete_source(Move& move) {
  link_.send(move.source, {"EVAL", kSource, "1", move.source, "delete", move.digest}, [&](resp::Value reply) {
    const auto ignore = [](resp::Value) {};
    if (reply.text() == "changed") {
      link_.send(move.target, {"EVAL", kTarget, "2", move.target, move.receipt, "withdraw", move.digest},
                 ignore);
      return;
    }
    // The copy stays even if the source was already gone: another run may have deleted it, for this very
    // copy.
    ++moved_;
    link_.send(move.receipt, {"DEL", move.receipt}, ignore);
  });
}

void Mover::count_blocked(const Move& move) {
  ++blocked_;
  if (blocked_examples_.size() < kMostKeysNamed) blocked_examples_.emplace_back(move.name);
}

}  // namespace respite::adopt
