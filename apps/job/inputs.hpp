#pragma once

#include <set>

#include "kreco/apps/job/job.hpp"

namespace kreco::apps {

/// The tables of conditions that a stage has asked for.
struct ConditionsUse {
  std::vector<io::Schema> read;
  std::set<std::string> absent;
};

/// Shows a configured stage the job's first input and its conditions.
ConditionsUse prepare_stage(Stage& stage, const Job& job);

/// Refuses a further input whose columns would set up the stage in another way, or that brings other conditions.
void require_like_inputs(const Algorithm& algorithm, const io::Config& config, const Job& job, const Stage& stage,
                         const ConditionsUse& conditions);

}  // namespace kreco::apps
