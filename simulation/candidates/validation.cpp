// The track finder's figures of merit, as docs/candidates.md defines them.

#include <algorithm>

#include <fmt/format.h>

#include "kreco/simulation/candidates/matching.hpp"

namespace kreco::simulation {
namespace {

struct TrackQuality {
  std::uint64_t event;
  int track;
  int quality;
};

class FindingTally {
 public:
  /// `found` has the true track of each found one.
  void add_event(const std::set<int>& findable, const std::vector<int>& found) {
    std::set<int> distinct(found.begin(), found.end());
    distinct.erase(no_true_track);
    const auto fakes = std::ranges::count(found, no_true_track);
    found_ += static_cast<double>(found.size());
    fake_ += static_cast<double>(fakes);
    duplicate_ += static_cast<double>(std::ssize(found) - fakes - std::ssize(distinct));
    matched_ +=
        static_cast<double>(std::ranges::count_if(distinct, [&](int track) { return findable.contains(track); }));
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

}  // namespace

Validation validate_candidates(const io::DatasetReader& truth, const io::DatasetReader& result) {
  CandidateMatcher matcher(truth, result);
  std::optional<io::RecordCursor<TrackQuality>> fits;
  if (result.has("tracks")) {
    fits.emplace(result, io::RecordLayout<TrackQuality>("tracks")
                             .column("event", &TrackQuality::event)
                             .column("track", &TrackQuality::track)
                             .column("quality", &TrackQuality::quality));
  }
  double events = 0;
  double findable = 0;
  FindingTally all;
  FindingTally good;
  while (const auto event = matcher.peek()) {
    const EventMatch match = matcher.take(*event);
    ++events;
    findable += static_cast<double>(match.findable.size());
    std::vector<int> found;
    found.reserve(match.true_track.size());
    for (const auto& entry : match.true_track) found.push_back(entry.second);
    all.add_event(match.findable, found);
    if (!fits) continue;

    found.clear();
    for (const TrackQuality& track : fits->take(*event)) {
      const int true_track = match.true_track_of(track.track, result.location("tracks"));
      if (track.quality == 1) found.push_back(true_track);
    }
    good.add_event(match.findable, found);
  }
  matcher.expect_end();
  if (fits) fits->expect_end(truth.location("truth"));

  Validation validation{fmt::format("{:.0f} events, {:.0f} findable tracks\n  {:<12}{:>10}{:>12}{:>12}{:>12}\n", events,
                                    findable, "", "found", "efficiency", "fake", "duplicate"),
                        {{"events", events}, {"findable", findable}}};
  all.report("candidates", "", findable, validation);
  if (fits) good.report("good tracks", "good_", findable, validation);
  return validation;
}

}  // namespace kreco::simulation
