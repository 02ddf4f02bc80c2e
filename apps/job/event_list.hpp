#pragma once

#include "kreco/apps/job/job.hpp"

namespace kreco::apps {

/// Inputs may list all their events in a table `events`. A job over all of them hands the numbers on, so that its
/// result still shows the events that have no rows.
void copy_event_list(const Job& job, const Chain& chain, io::DatasetWriter& output);

}  // namespace kreco::apps
