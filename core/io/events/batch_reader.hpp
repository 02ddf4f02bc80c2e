#pragma once

#include "kreco/core/io/events/companion_reader.hpp"

namespace kreco::io {

/// Streams a table in batches, with its companion if it has one.
class BatchReader {
 public:
  BatchReader(const DatasetReader& dataset, const Schema& leader, const std::optional<Schema>& companion,
              const BatchSize& size)
      : reader_(dataset, leader, size), companion_schema_(companion) {
    if (companion) companion_.emplace(dataset, *companion, leader.name);
  }

  /// False at the end.
  bool next(EventBatch& batch) {
    const bool more = reader_.next(batch);
    if (companion_ && companion_schema_) {
      if (!batch.companion) batch.companion = std::make_unique<EventBatch>(*companion_schema_);
      companion_->follow(reader_, batch, *batch.companion);
    }
    return more;
  }

 private:
  EventReader reader_;
  std::optional<Schema> companion_schema_;
  std::optional<CompanionReader> companion_;
};

}  // namespace kreco::io
