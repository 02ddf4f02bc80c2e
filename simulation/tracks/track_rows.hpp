#pragma once

// The rows of the tables of matches, for candidates and for fitted tracks.

#include <string>

#include "kreco/simulation/match_table.hpp"
#include "kreco/simulation/tracks/simulation.hpp"

namespace kreco::simulation {

struct TrueTrackRow {
  int track = 0;
  float pt = no_value;
  float eta = no_value;
  int accepted = 0;  ///< findable, or not so only for its pt
  int findable = 0;
  int matches = 0;
  int good_matches = 0;

  void count_match(int quality) {
    ++matches;
    good_matches += static_cast<int>(quality == 1);
  }
};

struct FoundTrackRow {
  int track = 0;
  int true_track = no_match;
  int matched = 0;
  int quality = 0;
  float pt = no_value;
  float eta = no_value;
  float true_pt = no_value;
  float true_eta = no_value;
  std::array<float, 5> residuals{no_value, no_value, no_value, no_value, no_value};  ///< of the helix's parameters
  std::array<float, 5> pulls = residuals;
};

TrueTrackRow row_of_truth(const TrueTrack& track, bool accepted, bool findable);
/// `truth` is null for a fake.
FoundTrackRow row_of_found(int track, const TrueTrackRow* truth);

// `found` is the table that is validated. Only `with_fit` gives the columns that need the track fit.
io::RecordLayout<TrueTrackRow> true_track_rows_layout(const std::string& found, bool with_fit);
io::RecordLayout<FoundTrackRow> found_track_rows_layout(const std::string& found, bool with_fit);

}  // namespace kreco::simulation
