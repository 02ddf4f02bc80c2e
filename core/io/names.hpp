#pragma once

// What the name of a column or table suggests about it. Case is ignored throughout.

#include <string_view>

namespace kreco::io {

/// Whether `name` is probably a misspelling of `wanted`: other punctuation or word order, a plural, a unit, a short
/// form or a typo. A name with another word or axis, such as `seed_threshold` or `size_u`, means something else.
bool is_near_miss(std::string_view name, std::string_view wanted);

/// Such as `EventID`, `evt_no` or uproot's `entry`, but not `event_weight`.
bool may_number_events(std::string_view column);
/// Such as `RunNumber` or `run_id`.
bool may_number_runs(std::string_view column);

/// Whether the column's values identify something, so that every digit matters: an event, a run, a channel, a hit.
bool is_identifier(std::string_view column);

}  // namespace kreco::io
