#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/link.h"
#include "client/session.h"
#include "dispatch/batch.h"
#include "resp/buffer.h"

namespace respite::client {

// The commands between MULTI and EXEC. They are kept here, and go to Redis in one piece.
class Transaction {
 public:
  explicit Transaction(Session& session) : session_(session), db_(session.profile.db) {}

  // False for the few commands that act at once inside MULTI.
  static bool queues(const command::Spec& spec);
  void queue(const command::Request& request, Slot slot);
  // A command was turned down, so EXEC will run nothing.
  void spoil() { spoiled_ = true; }
  [[nodiscard]] bool is_spoiled() const { return spoiled_; }

  // Whether it reads or changes the client's own state, so that EXEC has to run alone.
  [[nodiscard]] bool concerns_client() const { return concerns_client_; }
  // As `Dispatcher::ready`, for all its commands and the watched names.
  [[nodiscard]] bool is_ready(const command::Spec& exec);

  [[nodiscard]] size_t size() const { return steps_.size(); }
  [[nodiscard]] size_t buffered() const { return commands_.size() + steps_.size() * sizeof(Step); }

  // Sends it, and answers the slot of EXEC.
  static void execute(const std::shared_ptr<Transaction>& self, const command::Spec& exec, Slot slot);

 private:
  // Who makes a command's reply.
  enum class Way : uint8_t { kBatch, kServerView, kListing, kClient, kSelect, kGiven };
  struct Step {
    const command::Spec* spec = nullptr;
    int db = 0;
    Way way = Way::kBatch;
    uint32_t upstream_commands = 0;
  };

  void add(const command::Spec& spec, Way way, resp::Args args, Slot slot);
  // Calls `visit(Step&, const Request&)` for each command in turn.
  template <typename Visit>
  void for_each(Visit visit);
  uint32_t encode_body(dispatch::Batch& batch, resp::Buffer& wire);
  void answer(Slot slot, dispatch::Batch& batch, resp::Value upstream_replies);

  Session& session_;
  resp::Buffer commands_;
  std::vector<Step> steps_;
  int db_;  // After the commands so far.
  bool concerns_client_ = false;
  bool spoiled_ = false;
};

// MULTI, EXEC, DISCARD, WATCH and UNWATCH.
void run_transaction_command(Session& session, const command::Request& request, Slot slot);
// Answers an EXEC that is turned down with `error`, which ends the transaction and the WATCH all the same.
void reject_exec(Session& session, Slot slot, std::string_view error);

}  // namespace respite::client
