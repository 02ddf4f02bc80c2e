#include "kreco/simulation/tracks/track_rows.hpp"

#include <cmath>

namespace kreco::simulation {

TrueTrackRow row_of_truth(const TrueTrack& track, bool accepted, bool findable) {
  return {track.track, 1 / std::abs(track.q_over_pt), std::asinh(track.cot_theta), static_cast<int>(accepted),
          static_cast<int>(findable)};
}

FoundTrackRow row_of_found(int track, const TrueTrackRow* truth) {
  if (truth == nullptr) return {track};
  return {.track = track, .true_track = truth->track, .matched = 1, .true_pt = truth->pt, .true_eta = truth->eta};
}

io::RecordLayout<TrueTrackRow> true_track_rows_layout(const std::string& found, bool with_fit) {
  auto layout = io::RecordLayout<TrueTrackRow>(found + "_true")
                    .column("track", &TrueTrackRow::track)
                    .column("pt", &TrueTrackRow::pt)
                    .column("eta", &TrueTrackRow::eta)
                    .column("accepted", &TrueTrackRow::accepted)
                    .column("findable", &TrueTrackRow::findable)
                    .column("matches", &TrueTrackRow::matches);
  return with_fit ? layout.column("good_matches", &TrueTrackRow::good_matches) : layout;
}

io::RecordLayout<FoundTrackRow> found_track_rows_layout(const std::string& found, bool with_fit) {
  auto layout = io::RecordLayout<FoundTrackRow>(found + "_found")
                    .column("track", &FoundTrackRow::track)
                    .column("matched", &FoundTrackRow::matched)
                    .column("true_track", &FoundTrackRow::true_track)
                    .column("true_pt", &FoundTrackRow::true_pt)
                    .column("true_eta", &FoundTrackRow::true_eta);
  if (!with_fit) return layout;
  return layout.column("quality", &FoundTrackRow::quality)
      .column("pt", &FoundTrackRow::pt)
      .column("eta", &FoundTrackRow::eta);
}

}  // namespace kreco::simulation
