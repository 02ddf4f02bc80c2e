#pragma once

#include "kreco/core/io/events/event_cursor.hpp"

namespace kreco::io {

/// Streams a second table in step with a leading one. It has some of the leader's events, in the leader's order.
class CompanionReader {
 public:
  CompanionReader(const DatasetReader& dataset, const Schema& schema, const std::string& leader);

  /// Fills `batch` with the rows of the leading batch's events, and gives it as many events, some perhaps empty.
  /// Throws an InputError if the tables disagree. `leader` is what has just read `leading`.
  void follow(const EventReader& leader, const EventBatch& leading, EventBatch& batch);

 private:
  std::string location_;
  std::string leader_location_;
  EventCursor cursor_;
  std::size_t rows_done_ = 0;
};

}  // namespace kreco::io
