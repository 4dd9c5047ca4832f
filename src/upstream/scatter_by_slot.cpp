#include <algorithm>
#include <vector>

#include "resp/writer.h"
#include "upstream/route.h"
#include "upstream/scatter.h"

namespace respite::upstream {
namespace {

enum class SplitCommand : uint8_t { kMget, kMset, kCounting };

std::optional<SplitCommand> split_command_named(std::string_view name) {
  if (resp::is_word(name, "mget")) return SplitCommand::kMget;
  if (resp::is_word(name, "mset")) return SplitCommand::kMset;
  for (const std::string_view counting : {"del", "unlink", "exists", "touch"}) {
    if (resp::is_word(name, counting)) return SplitCommand::kCounting;
  }
  return std::nullopt;
}

size_t words_per_key(SplitCommand command) { return command == SplitCommand::kMset ? 2 : 1; }

struct SplitKey {
  uint16_t slot;
  uint32_t position;
  // The key's encoded words in the request, and later MGET's answer among the values.
  size_t offset;
  size_t size;
};

class SlotScatter final : public Scatter {
 public:
  // `keys` are sorted by slot, and within it as given.
  SlotScatter(SplitCommand command, std::string_view name, std::string_view request,
              std::vector<SplitKey> keys)
      : command_(command), name_(name), keys_(std::move(keys)) {
    request_.append(request);
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (i == 0 || keys_[i].slot != keys_[i - 1].slot) parts_.emplace_back();
      const size_t count = parts_.back().size() + 1;
      parts_.back() = std::span(keys_).subspan(i + 1 - count, count);
    }
  }

  [[nodiscard]] size_t size() const override { return parts_.size(); }
  [[nodiscard]] std::optional<uint16_t> slot(size_t part) const override { return parts_[part].front().slot; }

  void encode(size_t part, resp::Buffer& out) const override {
    resp::write_header(out, '*', 1 + parts_[part].size() * words_per_key(command_));
    resp::write_bulk(out, name_);
    for (const SplitKey& key : parts_[part]) out.append(request_.view().substr(key.offset, key.size));
  }

 private:
  void take_value(size_t part, resp::Value value) override {
    if (command_ == SplitCommand::kCounting) sum_ += value.integer();
    if (command_ != SplitCommand::kMget) return;
    auto element = value.begin();
    for (SplitKey& key : parts_[part]) {
      key.offset = values_.size();
      key.size = (*element).frame().size();
      values_.append((*element).frame());
      ++element;
    }
  }

  void merge(resp::Buffer& out) override {
    if (command_ == SplitCommand::kMset) return out.append(resp::kOk);
    if (command_ == SplitCommand::kCounting) return resp::write_integer(out, sum_);
    std::vector<std::string_view> in_order(keys_.size());
    for (const SplitKey& key : keys_) in_order[key.position] = values_.view().substr(key.offset, key.size);
    out.prepare(resp::kMaxHeaderSize + values_.size());
    resp::write_header(out, '*', keys_.size());
    for (const std::string_view value : in_order) out.append(value);
  }

  SplitCommand command_;
  std::string name_;
  resp::Buffer request_;
  std::vector<SplitKey> keys_;
  std::vector<std::span<SplitKey>> parts_;
  resp::Buffer values_;
  int64_t sum_ = 0;
};

}  // namespace

std::unique_ptr<Scatter> Scatter::by_slot(std::string_view request) {
  if (request.starts_with("*2\r")) return nullptr;
  const resp::Value words(request);
  auto word = words.begin();
  const std::string_view name = (*word).text();
  const std::optional<SplitCommand> command = split_command_named(name);
  if (!command) return nullptr;
  const size_t step = words_per_key(*command);
  const size_t arguments = words.size() - 1;
  if (arguments % step != 0 || arguments <= step) return nullptr;

  std::vector<SplitKey> keys(arguments / step);
  for (uint32_t position = 0; position < keys.size(); ++position) {
    const resp::Value key = *++word;
    const size_t size = key.frame().size() + (step == 2 ? (*++word).frame().size() : 0);
    const auto offset = static_cast<size_t>(key.frame().data() - request.data());
    keys[position] = {slot_of({.bare = key.text()}), position, offset, size};
  }
  std::ranges::sort(keys, {}, [](const SplitKey& key) { return uint64_t{key.slot} << 32 | key.position; });
  if (keys.front().slot == keys.back().slot) return nullptr;
  return std::make_unique<SlotScatter>(*command, name, request, std::move(keys));
}

}  // namespace respite::upstream
