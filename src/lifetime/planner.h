#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "command/spec.h"
#include "lifetime/plan.h"
#include "lifetime/set_options.h"
#include "lifetime/terms.h"

namespace respite::lifetime {

// Makes one plan. A `key` here is an index into the request's keys.
class Planner {
 public:
  Planner(const command::Request& request, std::span<const Target> targets, const Context& context)
      : request_(request), args_(request.args), targets_(targets), context_(context) {}

  Plan run() &&;

 private:
  // One key's share of any command that stores a whole string.
  struct Store {
    uint32_t key = 0;
    std::string_view value;
    SetOptions options;
    bool is_fill = true;  // Whether it may be discarded.
  };

  void choose();

  // plan_store.cpp: whole strings.
  void plan_set();
  void plan_mset();
  void plan_msetex();
  void plan_pairs(const SetOptions& options, bool is_fill);
  void plan_store(Store store);
  bool discard(const Store& store, const Terms& terms);
  void add_set(const Store& store);
  void add_set_script(const Store& store, const Terms& terms);

  // plan_expiry.cpp: every other write, and the commands about expiry.
  // `names_expiry`: the command's own arguments give its keys their expiry.
  void plan_other_write(bool names_expiry = false);
  void add_shifted_command(bool names_expiry);
  void plan_expire(Expiry unit);
  void plan_getex();
  void plan_persist();
  void plan_ttl(std::string_view in_milliseconds, bool wants_seconds);
  void add_bounds(uint32_t key);
  void add_bound_script(uint32_t key, std::initializer_list<std::string_view> command);

  // plan.cpp: shared by both.
  Step& add(uint32_t key, Step::Reply reply, std::string_view command,
            std::initializer_list<std::string_view> after_key = {});
  Step& add_script(uint32_t key, Step::Reply reply, std::string_view source,
                   std::initializer_list<std::string_view> argv);
  // When a `daily` key expires. Empty, with the plan's error set, if it cannot be written.
  std::string_view end_of_day(uint32_t key);
  void refuse(uint32_t key, std::string_view why);
  std::string_view number(int64_t value);
  [[nodiscard]] const config::Cache& cache(uint32_t key) const { return *targets_[key].cache; }
  [[nodiscard]] Terms terms_of(uint32_t key) const { return {targets_[key], context_}; }

  const command::Request& request_;
  resp::Args args_;
  std::span<const Target> targets_;
  const Context& context_;
  Plan plan_;
};

}  // namespace respite::lifetime
