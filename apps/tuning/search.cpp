#include "kreco/apps/tuning/search.hpp"

#include <algorithm>
#include <utility>

namespace kreco::apps {

Search::Search(const Sample& sample, double seconds)
    : sample_(sample), seconds_(seconds), best_(sample.job().launch), holder_(std::make_unique<Trial>(sample, best_)) {
  holder_->pass(&expected_);
  const Stopwatch stopwatch;
  holder_->pass();
  pass_seconds_ = stopwatch.seconds();
  changes_ = changes_to_try(sample, holder_->kernels(), describe_machine());
}

Attempt Search::attempt(std::size_t number) {
  // The confirmation's time is set aside: its rounds, and as much again to prepare.
  const double end = seconds_ - std::clamp(4 * decisive_rounds * pass_seconds_, 0.15 * seconds_, 0.5 * seconds_);
  const double now = stopwatch_.seconds();
  if (now >= end) return {Verdict::out_of_time};
  const double allowance = (end - now) / static_cast<double>(changes_.size() - number);
  Attempt attempt = challenge(changes_[number].applied_to(best_), now + allowance, end);
  has_changed_ = has_changed_ || attempt.verdict == Verdict::faster;
  return attempt;
}

std::optional<Attempt> Search::confirm() {
  if (!has_changed_) return std::nullopt;
  const LaunchSettings found = std::exchange(best_, sample_.job().launch);
  holder_ = std::make_unique<Trial>(sample_, best_);
  holder_->pass();
  return challenge(found, seconds_, seconds_);
}

Attempt Search::challenge(const LaunchSettings& launch, double soft_end, double hard_end) {
  std::unique_ptr<Trial> challenger;
  try {
    challenger = std::make_unique<Trial>(sample_, launch);
    io::MemoryDataset output("the output");
    challenger->pass(&output);
    if (!output.has_same_bits(expected_)) return {Verdict::output_differs};
  } catch (const ParameterError&) {
    return {Verdict::not_valid};
  }

  bool is_late = false;
  const Duel duel = run_duel([&] { return holder_->pass(); }, [&] { return challenger->pass(); },
                             [&](std::size_t rounds) {
                               if (rounds >= decisive_rounds) return stopwatch_.seconds() < soft_end;
                               is_late = stopwatch_.seconds() >= hard_end;
                               return !is_late;
                             });
  if (!duel.challenger_wins()) return {is_late ? Verdict::out_of_time : Verdict::no_gain, duel};
  best_ = launch;
  holder_ = std::move(challenger);
  return {Verdict::faster, duel};
}

}  // namespace kreco::apps
