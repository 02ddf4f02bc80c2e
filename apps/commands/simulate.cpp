#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/commands/commands.hpp"
#include "kreco/apps/commands/commit.hpp"
#include "kreco/apps/commands/unread_flags.hpp"
#include "kreco/apps/job/campaign.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {

void simulate(const Algorithm& algorithm, const SimulateOptions& options) {
  const Stopwatch stopwatch;
  io::Config config = options.config.load();
  config.set_flag("simulation.events", options.events);
  config.set_flag("simulation.seed", options.seed);
  const Campaign campaign = read_campaign(algorithm, config);
  warn_of_unread_flags(config);

  io::refuse_overwrite(options.output, options.config.file, "configuration");
  catch_interrupts();
  const auto output = io::create_dataset(options.output, {"kreco simulate " + algorithm.name, options.force});
  for (const io::Table& table : campaign.simulator->conditions_tables()) output->append(table);
  std::string leader;
  std::size_t rows = 0;
  {
    ProgressLine progress;
    for (int done = 0; done < campaign.events; ++done) {
      const std::vector<io::Table> tables = campaign.simulator->event_tables(done + 1);
      for (const io::Table& table : tables) output->append(table);
      leader = tables.front().schema().name;
      rows += tables.front().rows();
      progress.show(fmt::format("{} of {}", fmt::group_digits(done + 1), count_of(campaign.events, "event")));
      stop_if_interrupted();
    }
  }
  commit(*output, options.output, {version(), "host", config.effective()});
  fmt::print("Simulated {} ({} of {}) into {} in {}\n", count_of(campaign.events, "event"), count_of(rows, "row"),
             leader, options.output.string(), duration_text(stopwatch.seconds()));
}

}  // namespace kreco::apps
