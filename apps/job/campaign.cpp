#include "kreco/apps/job/campaign.hpp"

namespace kreco::apps {

Campaign read_campaign(const Algorithm& algorithm, io::Config& config) {
  // The file may be the app's own, whose paths and launch settings mean nothing here.
  std::vector<std::string> foreign{"input", "conditions", "output", "events", "launch", "study"};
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

}  // namespace kreco::apps
