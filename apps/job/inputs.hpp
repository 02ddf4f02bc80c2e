#pragma once

#include <set>

#include "kreco/apps/job/job.hpp"

namespace kreco::apps {

/// The tables of conditions that the stages have asked for.
struct ConditionsUse {
  std::vector<io::Schema> read;
  std::set<std::string> absent;
};

/// Plans the chain for this input, and refuses one that lacks what it needs.
void plan_chain(Chain& chain, const io::DatasetReader& input, const io::DatasetReader& conditions);

/// Plans and prepares it.
ConditionsUse prepare_chain(Chain& chain, const io::DatasetReader& input, const io::DatasetReader& conditions,
                            const LaunchSettings& launch);
/// The same for the job's first input and its conditions.
ConditionsUse prepare_chain(Chain& chain, const Job& job);

/// Where every table is optional, a wrong dataset of conditions would otherwise give uncalibrated results without a
/// word.
std::vector<std::string> warnings_of_unused_conditions(const Job& job, const Chain& chain, const ConditionsUse& use);

/// Refuses a further input whose columns would set up the chain in another way, or that brings other conditions.
void require_like_inputs(const Algorithm& algorithm, const io::Config& config, const Job& job, const Chain& chain,
                         const ConditionsUse& conditions);

}  // namespace kreco::apps
