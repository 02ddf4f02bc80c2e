#pragma once

#include <string>

#include "kreco/core/io/events/event_reader.hpp"

namespace kreco {

/// Throws a RowError for the first row whose value in an int32 column has occurred before in its event.
void require_unique_in_event(const io::EventBatch& batch, const std::string& column);

}  // namespace kreco
