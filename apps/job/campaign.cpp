#include "kreco/apps/job/campaign.hpp"

#include <algorithm>

namespace kreco::apps {
namespace {

/// The first app's simulator makes a chain's input. But only that of the clusters has showers, so it makes the frames
/// for a multifit that feeds them.
const Algorithm& simulated_app(const Chain& chain, io::Config& config) {
  const std::vector<Chain::Link>& links = chain.links();
  if (links.size() < 2 || links[0].app != "ecal" || links[1].app != "clusters") return algorithm_named(links[0].app);
  if (!config.entries().contains("simulation.clusters.digis")) config.set("simulation.clusters.digis=true");
  return algorithm_named("clusters");
}

}  // namespace

Campaign read_campaign(const Algorithm& algorithm, io::Config& config) {
  try {
    Campaign campaign;
    config.read("simulation.events", campaign.events);
    config.read("simulation.seed", campaign.seed);
    require_at_least("simulation.events", campaign.events, 1);
    const Chain chain = read_chain(algorithm, config);
    const Algorithm& simulated = simulated_app(chain, config);
    campaign.simulator = simulated.make_simulator(config, campaign.seed);

    // The file may be the app's own, whose paths and launch settings mean nothing here.
    std::vector<std::string> foreign = sections_of_others(chain);
    foreign.insert(foreign.end(), {"input", "conditions", "output", "events", "launch", "study"});
    std::ranges::copy(sections_of_others(simulated.name, "simulation."), std::back_inserter(foreign));
    config.refuse_unknown_keys(foreign);
    return campaign;
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
}

}  // namespace kreco::apps
