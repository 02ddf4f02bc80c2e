#pragma once

// How a job uses this machine: the size of its batches, and its threads.

#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/core/machine.hpp"
#include "kreco/core/pipeline/pipeline.hpp"

namespace kreco::apps {

/// Of the teams that the settings ask for.
int largest_team_of(const LaunchSettings& launch);

io::BatchSize batch_size(const LaunchSettings& launch, const Machine& machine);

PipelineOptions pipeline_options(const LaunchSettings& launch, const Machine& machine, const Ranks& ranks);

/// Has each of a host's threads take whole batches, unless teams, the chain or a profiler need them one at a time.
void use_workers(PipelineOptions& options, const LaunchSettings& launch, const Machine& machine, const Chain& chain);

}  // namespace kreco::apps
