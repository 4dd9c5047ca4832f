#include "cli/adopt.h"

#include <unistd.h>

#include <csignal>
#include <iostream>

#include "adopt/census.h"
#include "adopt/mover.h"
#include "adopt/progress.h"
#include "adopt/scanner.h"
#include "config/values.h"
#include "prefix/prefix.h"
#include "upstream/make_router.h"

namespace respite::cli {
namespace {

std::string count_of_keys(size_t keys) { return std::to_string(keys) + (keys == 1 ? " key" : " keys"); }

// Counts, moves, and counts again: it succeeds only if no selected key is left.
class Adoption {
 public:
  Adoption(const config::Settings& settings, const adopt::Selection& selection, const AdoptOptions& options)
      : selection_(selection),
        prefix_(prefix::Prefix(settings.environment).text()),
        place_((options.undo ? " out of " : " into ") + settings.environment + ", in database " +
               std::to_string(options.db)),
        router_(upstream::make_router(loop_, settings, registry_)),
        link_(loop_, *router_, options.db) {
    // The page in hand is finished first, so that no key is left under both names.
    for (const int signal : {SIGINT, SIGTERM}) loop_.on_signal(signal, [this] { interrupted_ = true; });
  }

  int dry_run() {
    const adopt::Census census = count("Counting");
    if (stopped()) return report_stop("Nothing has changed.");
    std::cout << census.table() << "Would move " << count_of_keys(census.total()) << place_
              << ". Nothing has changed: --apply moves them.\n";
    report_stranded("Would leave ");
    return stranded_ == 0 ? 0 : 1;
  }

  int apply() {
    adopt::Mover mover(link_, selection_);
    walk("Moving", count("Counting").total(), [&](const Page& names) { mover.move(names); });
    const size_t left = count("Checking").total();

    std::cout << "Moved " << count_of_keys(mover.moved()) << place_ << ".\n";
    if (mover.blocked() > 0) {
      std::cout << "Left " << count_of_keys(mover.blocked()) << " whose new name is taken, such as:\n";
      for (const std::string& name : mover.blocked_examples())
        std::cout << "  " << config::quote(name) << '\n';
    }
    if (stopped()) {
      return report_stop(interrupted_ ? "The same command carries on from here."
                                      : "Fix the cause, and the next run carries on from here.");
    }
    report_stranded("Left ");
    if (left > mover.blocked()) {
      std::cout << "Left " << count_of_keys(left - mover.blocked())
                << " that something wrote meanwhile. Stop it, and run this again.\n";
    }
    return left + stranded_ == 0 ? 0 : 1;
  }

 private:
  using Page = std::vector<std::string>;

  void walk(std::string_view step, size_t total, const std::function<void(const Page&)>& visit) {
    adopt::Progress progress(std::cerr, isatty(STDERR_FILENO) == 1, step, total, net::Clock::now());
    adopt::Scanner scanner(link_, selection_);
    while (!scanner.done() && !interrupted_) {
      const Page names = scanner.next_page();
      visit(names);
      progress.advance(names.size(), net::Clock::now());
    }
    stranded_ = scanner.stranded();
  }

  adopt::Census count(std::string_view step) {
    adopt::Census census;
    walk(step, 0, [&](const Page& names) {
      for (const std::string& name : names) census.count(name);
    });
    return census;
  }

  [[nodiscard]] bool stopped() const { return interrupted_ || !link_.error().empty(); }

  void report_stranded(std::string_view verb) const {
    if (stranded_ == 0) return;
    std::cout
        << verb << count_of_keys(stranded_) << " stored as " << config::quote(prefix_ + prefix_ + '*')
        << ", whose new name would still be in the environment. Rename such keys yourself, last of all.\n";
  }

  [[nodiscard]] int report_stop(std::string_view advice) const {
    std::cerr << "respite: " << (interrupted_ ? "interrupted" : link_.error()) << '\n' << advice << '\n';
    return 1;
  }

  const adopt::Selection& selection_;
  std::string prefix_;
  std::string place_;
  net::Loop loop_;
  metrics::Registry registry_;
  std::unique_ptr<upstream::Router> router_;
  adopt::Link link_;
  size_t stranded_ = 0;  // in the latest walk
  bool interrupted_ = false;
};

}  // namespace

int adopt(const config::Settings& settings, const AdoptOptions& options) {
  const adopt::Selection selection(prefix::Prefix(settings.environment).text(), options.pattern,
                                   options.undo ? adopt::Direction::kOut : adopt::Direction::kIn);
  if (const auto refusal = selection.refusal()) {
    std::cerr << "respite: " << *refusal << '\n';
    return 1;
  }
  Adoption adoption(settings, selection, options);
  return options.apply ? adoption.apply() : adoption.dry_run();
}

}  // namespace respite::cli
