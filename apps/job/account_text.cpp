#include <cmath>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/job/account.hpp"

namespace kreco::apps {

std::vector<std::string> warnings_of(const Account& account) {
  std::vector<std::string> warnings;
  for (std::size_t link = 0; link < account.done.counts.size(); ++link) {
    const std::string speaker = account.chain.names_apps() ? account.chain.links()[link].app + ": " : "";
    for (const Count& count : account.done.counts[link]) {
      const std::size_t tolerated = count.warn == Warn::if_most ? count.out_of / 2 : 0;
      if (count.warn == Warn::never || count.rows <= tolerated) continue;
      warnings.push_back(fmt::format("{}{} of {} {}", speaker, fmt::group_digits(count.rows),
                                     fmt::group_digits(count.out_of), count.reason));
    }
  }
  return warnings;
}

void print_summary(const Account& account, const io::Path& output) {
  const Chain& chain = account.chain;
  const Totals& totals = account.done.totals;
  const std::string& item = chain.links()[0].plan.item;
  const std::string items = count_of(totals.items(), item);
  fmt::print("{} in {} on {}, {}{}\n",
             chain.has_events() ? fmt::format("Reconstructed {} ({})", count_of(totals.events, "event"), items)
                                : "Processed " + items,
             duration_text(account.seconds), account.machine.backend,
             account.ranks > 1 ? count_of(account.ranks, "rank") + " of " : "",
             count_of(account.machine.threads, "thread"));
  if (account.done.resumed_parts > 0) {
    fmt::print("  resumed  {} of {} were done before\n", account.done.resumed_parts,
               count_of(account.done.parts, "part"));
  }
  const double per_item = totals.compute_seconds / static_cast<double>(totals.items());
  if (totals.events > 0 && totals.items() > 0) {
    const double per_event = totals.compute_seconds / static_cast<double>(totals.events);
    fmt::print("  compute  {} events/s: {} an event, {} a {}\n", fmt::group_digits(std::llround(1 / per_event)),
               duration_text(per_event), duration_text(per_item), item);
  } else if (totals.items() > 0) {
    fmt::print("  compute  {} a {}\n", duration_text(per_item), item);
  }
  if (totals.copy_seconds > 0 && totals.items() > 0) {
    fmt::print("           {} a {} without the copies\n",
               duration_text((totals.compute_seconds - totals.copy_seconds) / static_cast<double>(totals.items())),
               item);
  }
  for (std::size_t link = 0; link < totals.apps.size() && chain.names_apps(); ++link) {
    fmt::print("  app      {:<11}{:>9} for {}\n", chain.links()[link].app,
               duration_text(totals.apps[link].compute_seconds),
               count_of(totals.apps[link].items, chain.links()[link].plan.item));
  }
  const std::vector<io::Schema> tables = chain.outputs();
  for (std::size_t table = 0; table < tables.size(); ++table) {
    fmt::print("  wrote    {} of {} to {}\n", count_of(totals.output_rows[table], "row"), tables[table].name,
               output.string());
  }
}

void print_steps(const Account& account) {
  for (const StepTime& step : account.steps) {
    fmt::print("  step     {:<28}{:>9}{:>5.0f} %\n", step.name, duration_text(step.seconds),
               100 * step.seconds / account.done.own.compute_seconds);
  }
}

}  // namespace kreco::apps
