#include "kreco/apps/tuning/duel.hpp"

#include "kreco/apps/tuning/statistics.hpp"

namespace kreco::apps {
namespace {

std::vector<double> gains(const Duel& duel) {
  std::vector<double> ratios(duel.rounds());
  std::ranges::transform(duel.holder, duel.challenger, ratios.begin(), std::divides());
  return ratios;
}

/// The chance of at least so many heads from a fair coin: the sign test, which no outlier can sway.
double chance_of(std::size_t heads, std::size_t tosses) {
  double exactly = std::pow(0.5, tosses);
  double at_least = 0;
  for (std::size_t tails = 0; tails + heads <= tosses; ++tails) {
    at_least += exactly;
    exactly *= static_cast<double>(tosses - tails) / static_cast<double>(tails + 1);
  }
  return at_least;
}

bool challenger_has_lost(const Duel& duel) {
  const double best_round = quantile(gains(duel), 1);
  return (duel.rounds() >= 2 && best_round < 0.7) || (duel.rounds() >= decisive_rounds && best_round < 1);
}

}  // namespace

double Duel::gain() const { return median(gains(*this)); }

bool Duel::challenger_wins() const {
  const auto wins = std::ranges::count_if(gains(*this), [](double ratio) { return ratio > 1; });
  return gain() >= 1.02 && chance_of(wins, rounds()) < 0.01;
}

Duel run_duel(const std::function<double()>& holder, const std::function<double()>& challenger,
              const std::function<bool(std::size_t)>& may_go_on) {
  constexpr std::size_t most_rounds = 60;
  Duel duel;
  while (duel.rounds() < most_rounds && !challenger_has_lost(duel) && may_go_on(duel.rounds())) {
    // Whoever runs twice in a row finds warm caches, so they take turns at that too.
    const bool holder_starts = duel.rounds() % 2 == 0;
    if (holder_starts) duel.holder.push_back(holder());
    duel.challenger.push_back(challenger());
    if (!holder_starts) duel.holder.push_back(holder());
  }
  return duel;
}

}  // namespace kreco::apps
