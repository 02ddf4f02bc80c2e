#pragma once

// Which true track each candidate is, as docs/candidates.md defines it.

#include <optional>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/candidates/truth.hpp"
#include "kreco/simulation/pixels/hit_matching.hpp"
#include "kreco/simulation/tracks/track_rows.hpp"

namespace kreco::simulation {

/// Whether this is the truth behind a finder's input. The numbers of the result's tracks are then not the truth's.
bool is_truth_of_hits(const io::DatasetReader& truth);

struct EventMatch {
  /// The rows of `truth`, and then the tracks that only hits name, with `no_value` for their parameters.
  std::vector<TrueTrack> truth;
  std::vector<int> layers;  ///< how many each of those has hits in, counted up to the number that makes it findable
  io::IdMap candidates;     ///< numbers them
  std::vector<int> owners;  ///< by that number: a place in `truth`, or `no_match` for a fake

  /// Throws an InputError if the track is no candidate, which names `table` as the one that has it.
  [[nodiscard]] int number_of(int track, const std::string& table) const;
  /// With no match counted yet.
  [[nodiscard]] std::vector<TrueTrackRow> true_rows() const;
};

/// Walks the truth and the result's `candidates` together. The truth is the column `true_track` of its `hits`, or else
/// its `true_hits`, which are matched to the result's `hits`.
class CandidateMatcher {
 public:
  /// `tracks` has the columns of `truth` that the caller needs, and at least those of perigees_layout().
  CandidateMatcher(const io::DatasetReader& truth, io::RecordLayout<TrueTrack> tracks, const io::DatasetReader& result);

  /// The truth's next event, if any.
  std::optional<io::EventId> peek();
  /// Valid until the next call.
  const EventMatch& take(const io::EventId& event);
  /// Refuses a result that has rows left.
  void expect_end();

 private:
  std::vector<int> take_truth(const io::EventId& event, const std::vector<FinderHit>& true_hits);
  std::vector<int> take_hits(const io::EventId& event);
  void take_candidates(const io::EventId& event, const std::vector<int>& owner_of_hit);

  std::string location_;  ///< of the true hits
  std::string tracks_location_;
  LayerMap layers_;
  std::optional<io::RecordCursor<TrueVertex>> vertices_;  ///< only for its events, of which none is missing
  io::RecordCursor<TrueTrack> tracks_;
  io::RecordCursor<FinderHit> true_hits_;
  std::optional<io::RecordCursor<FinderHit>> found_hits_;
  io::RecordCursor<TrackLink> links_;
  std::string links_location_;
  HitMatcher hit_matcher_;
  io::IdMap track_numbers_;
  io::IdMap hit_numbers_;
  EventMatch match_;
};

}  // namespace kreco::simulation
