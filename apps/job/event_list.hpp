#pragma once

// Inputs may list all their events in a table `events`. A job over all of them hands the numbers on, so that its result
// still shows the events that have no rows.

#include "kreco/apps/job/job.hpp"

namespace kreco::apps {

/// The list's columns. Nothing unless every input has such a list. Refuses an event that two of them have.
std::optional<io::Schema> find_event_list(const Job& job, const Chain& chain);

/// Leaves alone a table of that name that is the user's or another app's.
void copy_event_list(const Job& job, const Chain& chain, const io::Schema& list, io::DatasetWriter& output);

}  // namespace kreco::apps
