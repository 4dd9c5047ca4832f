#include "upstream/scatter.h"

namespace respite::upstream {

bool Scatter::take(size_t part, const Reply& reply) {
  if (const resp::Value value(reply.frame); !value.is_error()) {
    any_succeeded_ = true;
    take_value(part, value);
  } else if (error_.empty() || reply.failure > failure_) {
    error_ = reply.frame;
    failure_ = reply.failure;
  }
  return ++answered_ == size();
}

Reply Scatter::merged() {
  if (error_.empty()) {
    merge(merged_);
    return {merged_.view()};
  }
  if (failure_ == Failure::kNotSent && any_succeeded_) {
    failure_ = Failure::kMayHaveRun;
    error_ = failure_frame("only some of the primaries could be reached", failure_);
  }
  return {error_, failure_};
}

}  // namespace respite::upstream
