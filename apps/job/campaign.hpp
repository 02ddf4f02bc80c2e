#pragma once

#include "kreco/apps/suite.hpp"

namespace kreco::apps {

/// What the `simulation:` section asks for.
struct Campaign {
  int events = 100;
  std::uint64_t seed = 1;
  std::unique_ptr<simulation::Simulator> simulator;
};

Campaign read_campaign(const Algorithm& algorithm, io::Config& config);

}  // namespace kreco::apps
