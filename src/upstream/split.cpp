#include "upstream/split.h"

#include <algorithm>

#include "resp/reply.h"
#include "resp/writer.h"
#include "upstream/connection.h"
#include "upstream/route.h"

namespace respite::upstream {

std::optional<Split::Merge> Split::merge_for(std::string_view name) {
  if (resp::is_word(name, "mget")) return Merge::kValues;
  if (resp::is_word(name, "mset")) return Merge::kOk;
  for (const std::string_view counting : {"del", "unlink", "exists", "touch"}) {
    if (resp::is_word(name, counting)) return Merge::kSum;
  }
  return std::nullopt;
}

std::unique_ptr<Split> Split::of(std::string_view request) {
  if (request.starts_with("*2\r")) return nullptr;
  const resp::Value command(request);
  auto word = command.begin();
  const std::string_view name = (*word).text();
  const std::optional<Merge> merge = merge_for(name);
  const size_t step = merge == Merge::kOk ? 2 : 1;
  if (!merge || (command.size() - 1) % step != 0 || command.size() - 1 <= step) return nullptr;

  std::vector<KeyAt> keys((command.size() - 1) / step);
  for (uint32_t position = 0; position < keys.size(); ++position) {
    const resp::Value key = *++word;
    const size_t size = key.frame().size() + (step == 2 ? (*++word).frame().size() : 0);
    keys[position] = {slot_of({.bare = key.text()}), position,
                      static_cast<size_t>(key.frame().data() - request.data()), size};
  }
  std::ranges::sort(keys, {}, [](const KeyAt& key) { return uint64_t{key.slot} << 32 | key.position; });
  if (keys.front().slot == keys.back().slot) return nullptr;

  auto split = std::make_unique<Split>();
  split->merge_ = *merge;
  split->name_ = name;
  split->request_.append(request);
  for (uint32_t i = 0; i < keys.size(); ++i) {
    if (i == 0 || keys[i].slot != keys[i - 1].slot) split->parts_.push_back({keys[i].slot, i, 0});
    ++split->parts_.back().count;
  }
  split->keys_ = std::move(keys);
  return split;
}

void Split::encode(size_t part, resp::Buffer& out) const {
  const Part& range = parts_[part];
  resp::write_header(out, '*', 1 + size_t{range.count} * (merge_ == Merge::kOk ? 2 : 1));
  resp::write_bulk(out, name_);
  for (const KeyAt& key : std::span(keys_).subspan(range.first, range.count)) {
    out.append(request_.view().substr(key.offset, key.size));
  }
}

bool Split::take(size_t part, const Reply& reply) {
  const resp::Value value(reply.frame);
  may_have_run_ |= !value.is_error() || reply.failure == Failure::kMayHaveRun;
  if (value.is_error()) {
    if (error_.empty() || reply.failure > failure_) {
      error_ = reply.frame;
      failure_ = reply.failure;
    }
  } else if (merge_ == Merge::kValues) {
    auto element = value.begin();
    for (KeyAt& key : std::span(keys_).subspan(parts_[part].first, parts_[part].count)) {
      key.offset = values_.size();
      key.size = (*element).frame().size();
      values_.append((*element).frame());
      ++element;
    }
  } else {
    sum_ += value.integer();
  }
  return ++answered_ == parts_.size();
}

Reply Split::merged() {
  if (failure_ == Failure::kNotSent && may_have_run_) {
    failure_ = Failure::kMayHaveRun;
    error_ = failure_frame("only some of the keys' primaries could be reached", failure_);
  }
  if (!error_.empty()) return {error_, failure_};
  if (merge_ == Merge::kOk) return {resp::kOk};
  if (merge_ == Merge::kSum) {
    resp::write_integer(merged_, sum_);
  } else {
    std::ranges::sort(keys_, {}, &KeyAt::position);
    resp::write_header(merged_, '*', keys_.size());
    for (const KeyAt& key : keys_) merged_.append(values_.view().substr(key.offset, key.size));
  }
  return {merged_.view()};
}

}  // namespace respite::upstream
