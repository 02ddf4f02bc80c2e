#pragma once

#include <span>

#include "kreco/core/io/events/event_reader.hpp"

namespace kreco::io {

/// Streams several tables in step. The first leads: the others have some of its events, in its order.
class BatchReader {
 public:
  /// `spans` has one for each table, or none for all rows.
  BatchReader(const DatasetReader& dataset, const std::vector<Schema>& tables, const BatchSize& size,
              std::span<const RowSpan> spans = {});

  /// Gives every table the same events, some perhaps without rows. False at the end.
  /// Throws an InputError if the tables disagree.
  bool next(std::vector<EventId>& events, std::span<EventBatch> tables);

  // As the leader's.
  [[nodiscard]] const std::vector<std::size_t>& batch_ends() const { return leader_.batch_ends(); }
  [[nodiscard]] bool is_columnar() const { return leader_.is_columnar(); }

 private:
  struct Follower {
    std::string location;
    EventReader reader;
  };

  void follow(const std::vector<EventId>& events, Follower& follower, EventBatch& batch) const;

  std::string leader_location_;
  EventReader leader_;
  std::vector<Follower> followers_;
};

}  // namespace kreco::io
