#pragma once

// Which true track each candidate is, as docs/candidates.md defines it.

#include <map>
#include <optional>
#include <set>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/candidates/truth.hpp"

namespace kreco::simulation {

/// Whether this is the truth behind a finder's input. The numbers of the result's tracks are then not the truth's.
bool is_truth_of_hits(const io::DatasetReader& truth);

struct EventMatch {
  std::set<int> findable;         ///< true tracks
  std::map<int, int> true_track;  ///< by candidate, or `no_true_track` for a fake

  /// Throws an InputError if it is no candidate, which names `table` as the one that has it.
  [[nodiscard]] int true_track_of(int candidate, const std::string& table) const;
};

/// Walks the truth and the result's `candidates` together. The truth is the column `true_track` of its `hits`, or else
/// its `true_hits`, which are matched to the result's `hits`.
class CandidateMatcher {
 public:
  CandidateMatcher(const io::DatasetReader& truth, const io::DatasetReader& result);

  /// The truth's next event, if any.
  std::optional<io::EventId> peek();
  EventMatch take(const io::EventId& event);
  /// Refuses a result that has rows left.
  void expect_end();

 private:
  std::string location_;  ///< of the true hits
  LayerMap layers_;
  std::optional<io::RecordCursor<TrueVertex>> vertices_;  ///< only for its events, of which none is missing
  io::RecordCursor<TrueTrack> tracks_;
  io::RecordCursor<FinderHit> true_hits_;
  std::optional<io::RecordCursor<FinderHit>> found_hits_;
  io::RecordCursor<TrackLink> links_;
  std::string links_location_;
};

}  // namespace kreco::simulation
