#pragma once

// How a job uses this machine: the size of its batches, and its threads.

#include "kreco/apps/mpi/ranks.hpp"
#include "kreco/core/machine.hpp"
#include "kreco/core/pipeline/pipeline.hpp"

namespace kreco::apps {

io::BatchSize batch_size(const LaunchSettings& launch, const Machine& machine);

PipelineOptions pipeline_options(const LaunchSettings& launch, const Machine& machine, const Ranks& ranks);

}  // namespace kreco::apps
