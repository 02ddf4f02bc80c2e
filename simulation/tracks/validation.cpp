// Resolutions and pulls of fitted tracks, as docs/tracks.md defines them.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <unordered_map>

#include <fmt/format.h>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/candidates/matching.hpp"
#include "kreco/simulation/tracks/simulation.hpp"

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

/// Half the central 68.3 %: the sigma of a Gaussian, blind to tails.
double central_width(std::vector<float> values) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  const auto quantile = [&](double fraction) {
    const auto place = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return double{*place};
  };
  return (quantile(0.84135) - quantile(0.15865)) / 2;
}

class Residuals {
 public:
  void add(const TrueTrack& truth, const FittedTrack& fit) {
    constexpr std::array diagonal{0, 5, 9, 12, 14};
    // A million tracks fix a width to 0.1 %, and the rest would only take memory.
    constexpr std::size_t enough = 1'000'000;
    ++tracks_;
    if (fit.status != tracks::fitted) return;
    ++fitted_;
    good_ += fit.quality;
    chi2_ndof_ += fit.chi2_ndof;
    const std::array exact{truth.phi, truth.d0, truth.q_over_pt, truth.cot_theta, truth.z0};
    for (std::size_t n = 0; n < exact.size() && misses_[n].size() < enough; ++n) {
      const float difference = fit.parameters[n] - exact[n];
      const float miss = n == 0 ? std::remainder(difference, 2 * std::numbers::pi_v<float>) : difference;
      misses_[n].push_back(miss);
      pulls_[n].push_back(miss / std::sqrt(fit.cov[diagonal[n]]));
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
      const double resolution = central_width(misses_[n]);
      const double pull = central_width(pulls_[n]);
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
  std::array<std::vector<float>, 5> misses_;
  std::array<std::vector<float>, 5> pulls_;
};

/// Of a finder's tracks, those count that are good and match a true one.
Validation validate_found_tracks(const io::DatasetReader& truth, const io::DatasetReader& result) {
  CandidateMatcher matcher(truth, result);
  io::RecordCursor true_tracks(truth, true_tracks_layout());
  io::RecordCursor fits(result, fitted_tracks_layout());
  Residuals residuals;
  while (const auto event = matcher.peek()) {
    const EventMatch match = matcher.take(*event);
    std::unordered_map<int, TrueTrack> by_number;
    for (const TrueTrack& track : true_tracks.take(*event)) by_number[track.track] = track;
    for (const FittedTrack& fit : fits.take(*event)) {
      const auto own = by_number.find(match.true_track_of(fit.track, result.location("tracks")));
      if (fit.quality == 1 && own != by_number.end()) residuals.add(own->second, fit);
    }
  }
  matcher.expect_end();
  fits.expect_end(truth.location("truth"));
  return residuals.result();
}

}  // namespace

Validation validate_tracks(const io::DatasetReader& truth, const io::DatasetReader& result) {
  if (is_truth_of_hits(truth)) return validate_found_tracks(truth, result);
  io::RecordCursor true_tracks(truth, true_tracks_layout());
  io::RecordCursor fits(result, fitted_tracks_layout());
  Residuals residuals;
  while (const auto event = true_tracks.peek()) {
    std::unordered_map<int, FittedTrack> fit_of;
    for (const FittedTrack& fit : fits.take(*event)) fit_of[fit.track] = fit;
    for (const TrueTrack& track : true_tracks.take(*event)) {
      if (!fit_of.contains(track.track)) {
        throw InputError(fmt::format("{}: track {} of {} is missing, so this is not the result of that input",
                                     result.location("tracks"), track.track, event->text()));
      }
      residuals.add(track, fit_of[track.track]);
    }
  }
  fits.expect_end(truth.location("truth"));
  return residuals.result();
}

}  // namespace kreco::simulation
