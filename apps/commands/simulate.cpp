#include <fmt/format.h>

#include "kreco/apps/commands.hpp"
#include "kreco/apps/commands/commit.hpp"
#include "kreco/apps/progress.hpp"
#include "kreco/core/io/staging.hpp"
#include "kreco/core/machine.hpp"
#include "kreco/core/pipeline/interrupt.hpp"

namespace kreco::apps {
namespace {

struct Campaign {
  int events = 100;
  std::uint64_t seed = 1;
  std::unique_ptr<simulation::Simulator> simulator;
};

Campaign read_campaign(const Algorithm& algorithm, io::Config& config) {
  // The file may be the app's own, whose paths and launch settings mean nothing here.
  std::vector<std::string> foreign{"input", "conditions", "output", "launch"};
  for (const char* parent : {"", "simulation."}) {
    for (std::string& section : sections_of_others(algorithm.name, parent)) foreign.push_back(std::move(section));
  }
  try {
    Campaign campaign;
    config.read("simulation.events", campaign.events);
    config.read("simulation.seed", campaign.seed);
    require_at_least("simulation.events", campaign.events, 1);
    campaign.simulator = algorithm.make_simulator(config, campaign.seed);
    algorithm.make_stage()->configure(config);
    config.refuse_unknown_keys(foreign);
    return campaign;
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

}  // namespace

void simulate(const Algorithm& algorithm, const SimulateOptions& options) {
  const Stopwatch stopwatch;
  io::Config config = options.config.load();
  config.set_flag("simulation.events", options.events);
  config.set_flag("simulation.seed", options.seed);
  const Campaign campaign = read_campaign(algorithm, config);

  io::refuse_overwrite(options.output, options.config.file, "configuration");
  catch_interrupts();
  const auto output = io::create_dataset(options.output);
  for (const io::Table& table : campaign.simulator->conditions_tables()) output->append(table);
  std::size_t items = 0;
  {
    ProgressLine progress;
    for (int done = 0; done < campaign.events; ++done) {
      const std::vector<io::Table> tables = campaign.simulator->event_tables(done + 1);
      for (const io::Table& table : tables) output->append(table);
      items += tables.front().rows();
      progress.show(fmt::format("{} of {}", fmt::group_digits(done + 1), count_of(campaign.events, "event")));
      stop_if_interrupted();
    }
  }
  commit(*output, options.output, {version(), "host", config.effective()});
  fmt::print("Simulated {} ({}) into {} in {}\n", count_of(campaign.events, "event"), count_of(items, algorithm.item),
             options.output.string(), duration_text(stopwatch.seconds()));
}

}  // namespace kreco::apps
