#include "pattern/set.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <iterator>
#include <map>
#include <unordered_set>

#include "pattern/token.h"

namespace respite::pattern {

// The patterns are laid end to end as steps. A state is the set of steps that the key so far can have
// reached, and has a row in `table_`: one cell for each class of bytes, then the match if the key ends here.
class Set::Automaton {
 public:
  explicit Automaton(const std::vector<std::string>& patterns) {
    for (size_t index = 0; index < patterns.size(); ++index) add_pattern(patterns[index], index);
    for (const uint32_t step : first_steps_) {
      if (steps_[step].kind == Step::Kind::kRepeat) enter(leading_stars_, step);
    }
    classify_bytes();
    budget_ = std::min(kBaseBudget + steps_.size() * kBudgetPerStep, kLargestBudget);
    forget_states();
  }

  size_t run(std::string_view key) {
    Cell cell = start_;
    for (size_t at = 0; cell >= 0; ++at) {
      if (at == key.size()) return match_in(table_[cell + class_count_]);
      const auto byte = static_cast<unsigned char>(key[at]);
      const Cell next = table_[cell + class_of_[byte]];
      cell = next != kUnknown ? next : build_transition(cell, byte);
    }
    return match_in(cell);
  }

 private:
  // A row's offset or, below zero, kUnknown or a verdict that no further byte can change.
  using Cell = int32_t;
  using Bytes = std::bitset<256>;
  using State = std::vector<uint32_t>;

  struct Step {
    enum class Kind : uint8_t { kOnce, kRepeat, kEnd } kind;
    size_t pattern;
    Bytes accepted;
  };

  static constexpr Cell kUnknown = -1;
  static constexpr Cell kNone = -2;
  static constexpr size_t kBaseBudget = size_t{1} << 20;
  static constexpr size_t kBudgetPerStep = 1024;
  static constexpr size_t kLargestBudget = size_t{16} << 20;
  static constexpr size_t kStateOverhead = 112;

  static Cell verdict(size_t pattern) { return kNone - 1 - static_cast<Cell>(pattern); }
  static size_t match_in(Cell cell) {
    return cell == kNone ? kNoMatch : static_cast<size_t>(kNone - 1 - cell);
  }

  void add_pattern(std::string_view pattern, size_t index) {
    first_steps_.push_back(steps_.size());
    while (!pattern.empty()) {
      const Token token = take_pattern_token(pattern);
      Bytes accepted;
      for (size_t byte = 0; byte < accepted.size(); ++byte)
        accepted[byte] = token.accepts(static_cast<char>(byte));
      const bool repeats = token.kind == Token::Kind::kStar || token.kind == Token::Kind::kCapture;
      if (token.kind != Token::Kind::kStar) steps_.push_back({Step::Kind::kOnce, index, accepted});
      if (repeats) steps_.push_back({Step::Kind::kRepeat, index, accepted});
    }
    steps_.push_back({Step::Kind::kEnd, index, {}});
  }

  // Bytes that no step tells apart share a column, which keeps rows short.
  void classify_bytes() {
    std::unordered_set<Bytes> distinct;
    for (const Step& step : steps_) distinct.insert(step.accepted);
    std::map<std::vector<bool>, uint8_t> classes;
    for (size_t byte = 0; byte < class_of_.size(); ++byte) {
      std::vector<bool> accepted_by;
      accepted_by.reserve(distinct.size());
      for (const Bytes& accepted : distinct) accepted_by.push_back(accepted[byte]);
      class_of_[byte] = classes.try_emplace(accepted_by, classes.size()).first->second;
    }
    class_count_ = static_cast<Cell>(classes.size());
  }

  void forget_states() {
    table_.clear();
    rows_.clear();
    states_.clear();
    used_ = 0;
    State start;
    for (const uint32_t step : first_steps_) enter(start, step);
    start_ = cell_for(std::move(start));
  }

  // Steps are entered in ascending order, so a state is sorted, and hence ordered by pattern.
  void enter(State& state, uint32_t step) const {
    if (!state.empty() && step <= state.back()) return;
    state.push_back(step);
    while (steps_[step].kind == Step::Kind::kRepeat) state.push_back(++step);
  }

  Cell build_transition(Cell row, unsigned char byte) {
    State current;
    std::ranges::set_union(*states_[row / (class_count_ + 1)], leading_stars_, std::back_inserter(current));
    State next;
    for (const uint32_t step : current) {
      if (steps_[step].accepted[byte])
        enter(next, steps_[step].kind == Step::Kind::kRepeat ? step : step + 1);
    }
    if (used_ > budget_) {
      forget_states();
      return cell_for(std::move(next));
    }
    const Cell cell = cell_for(std::move(next));
    table_[row + class_of_[byte]] = cell;
    return cell;
  }

  [[nodiscard]] bool is_final_star(uint32_t step) const {
    return steps_[step].kind == Step::Kind::kRepeat && steps_[step].accepted.all() &&
           steps_[step + 1].kind == Step::Kind::kEnd;
  }

  Cell cell_for(State state) {
    if (state.empty()) return kNone;
    // A pattern that has reached its final star will match, so later patterns no longer matter.
    const auto certain = std::ranges::find_if(state, [&](uint32_t step) { return is_final_star(step); });
    if (certain != state.end()) {
      if (steps_[*certain].pattern == steps_[state[0]].pattern) return verdict(steps_[*certain].pattern);
      state.erase(certain + 2, state.end());
    }

    State stored;
    std::ranges::set_difference(state, leading_stars_, std::back_inserter(stored));
    const auto [entry, is_new] = rows_.try_emplace(std::move(stored), static_cast<Cell>(table_.size()));
    if (is_new) add_row(state, entry->first);
    return entry->second;
  }

  void add_row(const State& state, const State& stored) {
    const auto end =
        std::ranges::find(state, Step::Kind::kEnd, [&](uint32_t step) { return steps_[step].kind; });
    states_.push_back(&stored);
    table_.insert(table_.end(), class_count_, kUnknown);
    table_.push_back(end == state.end() ? kNone : verdict(steps_[*end].pattern));
    used_ += kStateOverhead + (stored.capacity() + class_count_) * sizeof(Cell);
  }

  std::vector<Cell> table_;
  Cell start_ = kNone;
  Cell class_count_ = 0;
  std::array<uint8_t, 256> class_of_{};

  std::vector<Step> steps_;
  std::vector<uint32_t> first_steps_;
  State leading_stars_;  // These steps are in every state, so the stored ones leave them out.
  std::map<State, Cell> rows_;
  std::vector<const State*> states_;  // by row; they live in `rows_`
  size_t used_ = 0;
  size_t budget_ = 0;
};

Set::Set(const std::vector<std::string>& patterns)
    : automaton_(patterns.empty() ? nullptr : std::make_unique<Automaton>(patterns)) {}

Set::~Set() = default;

size_t Set::run(std::string_view key) const { return automaton_->run(key); }

}  // namespace respite::pattern
