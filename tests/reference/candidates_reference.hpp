#pragma once

// The track finder by brute force, straight from its definition: every two hits are tried, and every chain is listed.

#include "kreco/candidates/parameters.hpp"
#include "kreco/simulation/candidates/simulation.hpp"

namespace kreco::reference {

using EventHits = std::vector<simulation::FinderHit>;
/// Hit ids, inside out.
using Chain = std::vector<int>;

struct FoundChains {
  std::size_t triplets;
  std::vector<Chain> candidates;  ///< sorted
};

FoundChains find_chains(const candidates::Parameters& parameters, const candidates::Conditions& conditions,
                        const EventHits& hits);

}  // namespace kreco::reference
