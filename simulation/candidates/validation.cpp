// The track finder's figures of merit, as docs/candidates.md defines them.

#include <algorithm>

#include <fmt/format.h>

#include "kreco/simulation/candidates/matching.hpp"

namespace kreco::simulation {
namespace {

class FindingTally {
 public:
  /// `matches` counts a true track's among the `found`.
  void add_event(const std::vector<TrueTrackRow>& truth, int TrueTrackRow::* matches, std::ptrdiff_t found) {
    found_ += static_cast<double>(found);
    fake_ += static_cast<double>(found);
    for (const TrueTrackRow& track : truth) {
      if (track.*matches == 0) continue;
      matched_ += track.findable;
      fake_ -= track.*matches;
      duplicate_ += track.*matches - 1;
    }
  }

  /// A line of the table, and figures whose names begin with `prefix`.
  void report(const std::string& title, const std::string& prefix, double findable, Validation& validation) const {
    validation.text += fmt::format("  {:<12}{:>10.0f}", title, found_);
    validation.figures.emplace_back(prefix + "found", found_);
    const auto rate = [&](const char* name, double count, double total) {
      validation.figures.emplace_back(prefix + name, count / total);
      validation.text += fmt::format("{:>12}", total > 0 ? fmt::format("{:.2f} %", 100 * count / total) : "-");
    };
    rate("efficiency", matched_, findable);
    rate("fake", fake_, found_);
    rate("duplicate", duplicate_, found_);
    validation.text += '\n';
  }

 private:
  double found_ = 0;
  double matched_ = 0;
  double fake_ = 0;
  double duplicate_ = 0;
};

struct TrackQuality {
  std::uint64_t event;
  int track;
  int quality;
  float pt;
  float eta;
};

io::RecordLayout<TrackQuality> qualities_layout(bool with_directions) {
  auto layout = io::RecordLayout<TrackQuality>("tracks")
                    .column("event", &TrackQuality::event)
                    .column("track", &TrackQuality::track)
                    .column("quality", &TrackQuality::quality);
  return with_directions ? layout.column("pt", &TrackQuality::pt).column("eta", &TrackQuality::eta) : layout;
}

/// The figures need no `cot_theta`, and the true tracks' `eta` is NaN without it.
io::RecordLayout<TrueTrack> findable_layout(const io::DatasetReader& truth) {
  auto layout = perigees_layout();
  return truth.width_of("truth", "cot_theta") > 0 ? layout.column("cot_theta", &TrueTrack::cot_theta) : layout;
}

/// Counts them in `truth` too.
std::vector<FoundTrackRow> match_candidates(const EventMatch& match, const std::vector<TrackQuality>& fits,
                                            const std::string& fits_location, std::vector<TrueTrackRow>& truth) {
  std::vector<FoundTrackRow> found;
  found.reserve(match.owners.size());
  for (const int owner : match.owners) {
    const auto track = static_cast<int>(match.candidates.ids()[found.size()]);
    found.push_back(row_of_found(track, owner == no_match ? nullptr : &truth[owner]));
  }
  for (const TrackQuality& fit : fits) {
    FoundTrackRow& row = found[match.number_of(fit.track, fits_location)];
    row.quality = fit.quality;
    if (fit.pt <= 0) continue;  // not fitted
    row.pt = fit.pt;
    row.eta = fit.eta;
  }
  for (std::size_t row = 0; row < found.size(); ++row) {
    if (match.owners[row] != no_match) truth[match.owners[row]].count_match(found[row].quality);
  }
  return found;
}

}  // namespace

Validation validate_candidates(const io::DatasetReader& truth, const io::DatasetReader& result,
                               io::DatasetWriter* matches) {
  const io::RecordLayout<TrueTrack> layout = findable_layout(truth);
  CandidateMatcher matcher(truth, layout, result);
  std::optional<io::RecordCursor<TrackQuality>> fits;
  if (result.has("tracks")) fits.emplace(result, qualities_layout(matches != nullptr));
  const std::string fits_location = result.location("tracks");
  MatchTable true_table(matches, true_track_rows_layout("candidates", fits.has_value()));
  MatchTable found_table(matches, found_track_rows_layout("candidates", fits.has_value()));
  double events = 0;
  double findable = 0;
  FindingTally all;
  FindingTally good;
  while (const auto event = matcher.peek()) {
    const EventMatch& match = matcher.take(*event);
    std::vector<TrueTrackRow> true_rows = match.true_rows();
    if (layout.schema().find("cot_theta") == nullptr) {
      for (TrueTrackRow& row : true_rows) row.eta = no_value;
    }
    const std::vector<FoundTrackRow> found =
        match_candidates(match, fits ? fits->take(*event) : std::vector<TrackQuality>(), fits_location, true_rows);
    ++events;
    findable += static_cast<double>(std::ranges::count(true_rows, 1, &TrueTrackRow::findable));
    all.add_event(true_rows, &TrueTrackRow::matches, std::ssize(found));
    good.add_event(true_rows, &TrueTrackRow::good_matches, std::ranges::count(found, 1, &FoundTrackRow::quality));
    true_table.add(*event, true_rows);
    found_table.add(*event, found);
  }
  matcher.expect_end();
  if (fits) fits->expect_end(truth.location("truth"));
  true_table.flush();
  found_table.flush();

  Validation validation{fmt::format("{:.0f} events, {:.0f} findable tracks\n  {:<12}{:>10}{:>12}{:>12}{:>12}\n", events,
                                    findable, "", "found", "efficiency", "fake", "duplicate"),
                        {{"events", events}, {"findable", findable}}};
  all.report("candidates", "", findable, validation);
  if (fits) good.report("good tracks", "good_", findable, validation);
  return validation;
}

}  // namespace kreco::simulation
