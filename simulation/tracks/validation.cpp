// Resolutions and pulls of fitted tracks, as docs/tracks.md defines them.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/candidates/matching.hpp"
#include "kreco/simulation/quantiles.hpp"

namespace kreco::simulation {
namespace {

struct FittedTrack {
  std::uint64_t event;
  int track;
  int status;
  int quality;
  std::array<float, 5> parameters;
  std::array<float, 15> cov;
  float chi2_ndof;
};

constexpr std::array helix_columns{"phi", "d0", "q_over_pt", "cot_theta", "z0"};

io::RecordLayout<FittedTrack> fitted_tracks_layout() {
  auto layout = io::RecordLayout<FittedTrack>("tracks")
                    .column("event", &FittedTrack::event)
                    .column("track", &FittedTrack::track)
                    .column("status", &FittedTrack::status)
                    .column("quality", &FittedTrack::quality)
                    .column("cov", &FittedTrack::cov)
                    .column("chi2_ndof", &FittedTrack::chi2_ndof);
  for (std::size_t n = 0; n < helix_columns.size(); ++n) {
    layout.column(helix_columns[n], [n](FittedTrack& track) -> float& { return track.parameters[n]; });
  }
  return layout;
}

io::RecordLayout<FoundTrackRow> fitted_track_rows_layout() {
  auto layout = found_track_rows_layout("tracks", true);
  for (std::size_t n = 0; n < helix_columns.size(); ++n) {
    const std::string name = helix_columns[n];
    layout.column(name + "_residual", [n](FoundTrackRow& row) -> float& { return row.residuals[n]; });
    layout.column(name + "_pull", [n](FoundTrackRow& row) -> float& { return row.pulls[n]; });
  }
  return layout;
}

class Residuals {
 public:
  /// Notes them in the row too.
  void add(const TrueTrack& truth, const FittedTrack& fit, FoundTrackRow& row) {
    constexpr std::array diagonal{0, 5, 9, 12, 14};
    constexpr float pi = std::numbers::pi_v<float>;
    ++tracks_;
    if (fit.status != tracks::fitted) return;
    ++fitted_;
    good_ += fit.quality;
    chi2_ndof_ += fit.chi2_ndof;
    const std::array exact{truth.phi, truth.d0, truth.q_over_pt, truth.cot_theta, truth.z0};
    for (std::size_t n = 0; n < exact.size(); ++n) {
      const float difference = fit.parameters[n] - exact[n];
      row.residuals[n] = n == 0 && std::abs(difference) > pi ? std::remainder(difference, 2 * pi) : difference;
      row.pulls[n] = row.residuals[n] / std::sqrt(fit.cov[diagonal[n]]);
      misses_[n].add(row.residuals[n]);
      pulls_[n].add(row.pulls[n]);
    }
  }

  [[nodiscard]] Validation result() const {
    constexpr std::array units{"rad", "cm", "1/GeV", "", "cm"};
    Validation validation{
        fmt::format("{:.0f} tracks, {:.0f} fitted, {:.0f} of good quality\n", tracks_, fitted_, good_),
        {{"tracks", tracks_}, {"fitted", fitted_}, {"good_quality", good_}, {"mean_chi2_ndof", chi2_ndof_ / fitted_}}};
    if (fitted_ > 0) validation.text += fmt::format("  {:<11}{:>10}{:>18}\n", "", "resolution", "pull width");
    for (std::size_t n = 0; n < helix_columns.size(); ++n) {
      const std::string name = helix_columns[n];
      const double resolution = misses_[n].width();
      const double pull = pulls_[n].width();
      validation.figures.emplace_back(name + "_resolution", resolution);
      validation.figures.emplace_back(name + "_pull", pull);
      if (fitted_ > 0)
        validation.text += fmt::format("  {:<11}{:>10.3g} {:<7}{:>10.2f}\n", name, resolution, units[n], pull);
    }
    if (fitted_ > 0) validation.text += fmt::format("  mean chi2_ndof {:.2f}\n", chi2_ndof_ / fitted_);
    return validation;
  }

 private:
  double tracks_ = 0;
  double fitted_ = 0;
  double good_ = 0;
  double chi2_ndof_ = 0;
  std::array<Quantiles, 5> misses_;
  std::array<Quantiles, 5> pulls_;
};

/// Takes one event after another: its true tracks, and then each fitted one.
class FitValidator {
 public:
  explicit FitValidator(io::DatasetWriter* matches)
      : writes_(matches != nullptr),
        true_table_(matches, true_track_rows_layout("tracks", true)),
        found_table_(matches, fitted_track_rows_layout()) {}

  /// `truth` gives the true tracks' rows. They take a while, and only the tables need them.
  template <class Rows>
  void begin(const Rows& truth) {
    if (writes_) true_rows_ = truth();
    found_rows_.clear();
  }

  /// `owner` is a place among the true tracks. The fit counts for the resolutions if it has one to be `measured_by`.
  void add(const FittedTrack& fit, int owner, const TrueTrack* measured_by) {
    TrueTrackRow* const truth = writes_ && owner != no_match ? &true_rows_[owner] : nullptr;
    FoundTrackRow row = row_of_found(fit.track, truth);
    if (measured_by != nullptr) residuals_.add(*measured_by, fit, row);
    if (!writes_) return;
    if (truth != nullptr) truth->count_match(fit.quality);
    row.quality = fit.quality;
    if (fit.status == tracks::fitted) {
      const auto& [phi, d0, q_over_pt, cot_theta, z0] = fit.parameters;
      row.pt = 1 / std::abs(q_over_pt);
      row.eta = std::asinh(cot_theta);
    }
    found_rows_.push_back(row);
  }

  void end(const io::EventId& event) {
    true_table_.add(event, true_rows_);
    found_table_.add(event, found_rows_);
  }

  Validation finish() {
    true_table_.flush();
    found_table_.flush();
    return residuals_.result();
  }

 private:
  bool writes_;
  Residuals residuals_;
  std::vector<TrueTrackRow> true_rows_;
  std::vector<FoundTrackRow> found_rows_;
  MatchTable<TrueTrackRow> true_table_;
  MatchTable<FoundTrackRow> found_table_;
};

/// Of a finder's tracks, those count that are good and match a true one.
void add_found_tracks(const io::DatasetReader& truth, const io::DatasetReader& result, FitValidator& validator) {
  CandidateMatcher matcher(truth, true_tracks_layout(), result);
  io::RecordCursor fits(result, fitted_tracks_layout());
  const std::string location = result.location("tracks");
  while (const auto event = matcher.peek()) {
    const EventMatch& match = matcher.take(*event);
    validator.begin([&] { return match.true_rows(); });
    for (const FittedTrack& fit : fits.take(*event)) {
      const int owner = match.owners[match.number_of(fit.track, location)];
      const bool counts = fit.quality == 1 && owner != no_match && !std::isnan(match.truth[owner].q_over_pt);
      validator.add(fit, owner, counts ? &match.truth[owner] : nullptr);
    }
    validator.end(*event);
  }
  matcher.expect_end();
  fits.expect_end(truth.location("truth"));
}

/// The candidates were given, with the numbers of their true tracks.
void add_given_tracks(const io::DatasetReader& truth, const io::DatasetReader& result, FitValidator& validator) {
  io::RecordCursor true_tracks(truth, true_tracks_layout());
  io::RecordCursor fits(result, fitted_tracks_layout());
  io::IdMap numbers;
  while (const auto event = true_tracks.peek()) {
    std::vector<TrueTrack> tracks = true_tracks.take(*event);
    numbers.truncate(0);
    for (const TrueTrack& track : tracks) tracks[numbers.add(track.track)] = track;
    tracks.resize(numbers.size());
    validator.begin([&] {
      std::vector<TrueTrackRow> rows(tracks.size());
      std::ranges::transform(tracks, rows.begin(),
                             [](const TrueTrack& track) { return row_of_truth(track, true, true); });
      return rows;
    });
    std::vector<char> is_fitted(tracks.size());
    for (const FittedTrack& fit : fits.take(*event)) {
      const int owner = numbers.find(fit.track);
      validator.add(fit, owner, owner == no_match ? nullptr : &tracks[owner]);
      if (owner != no_match) is_fitted[owner] = 1;
    }
    if (const auto lost = std::ranges::find(is_fitted, 0); lost != is_fitted.end()) {
      throw InputError(fmt::format("{}: track {} of {} is missing, so this is not the result of that input",
                                   result.location("tracks"), tracks[lost - is_fitted.begin()].track, event->text()));
    }
    validator.end(*event);
  }
  fits.expect_end(truth.location("truth"));
}

}  // namespace

Validation validate_tracks(const io::DatasetReader& truth, const io::DatasetReader& result,
                           io::DatasetWriter* matches) {
  FitValidator validator(matches);
  is_truth_of_hits(truth) ? add_found_tracks(truth, result, validator) : add_given_tracks(truth, result, validator);
  return validator.finish();
}

}  // namespace kreco::simulation
