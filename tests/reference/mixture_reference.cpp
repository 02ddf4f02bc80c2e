#include "kreco/tests/reference/mixture_reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <tuple>

#include "kreco/vertices/kernels/mixture_constants.hpp"

namespace kreco::reference {
namespace {

using namespace vertices::mixture;

constexpr double certain = std::numeric_limits<double>::infinity();

/// Student's t of `Degrees` degrees of freedom.
template <int Degrees>
struct Student {
  double distance;
  double scale2;

  /// What the distance's square counts for, in the fit of a centre or a scale.
  [[nodiscard]] double weight() const { return (Degrees + 1) / (Degrees * scale2 + distance * distance); }

  [[nodiscard]] double density() const {
    static const double height =
        std::tgamma((Degrees + 1) / 2.0) / std::tgamma(Degrees / 2.0) / std::sqrt(Degrees * std::numbers::pi);
    return height / std::sqrt(scale2) * std::pow(1 + distance * distance / (Degrees * scale2), -(Degrees + 1) / 2.0);
  }
};

struct Source {
  double z;
  double yield;
  double weight;
};

/// A source's expected tracks a cm, at one track.
struct Contribution {
  double density;
  double weight;
};

/// One track, or several that are fitted as one.
struct Pool : LineTrack {
  double members = 1;
};

bool is_crowded(const std::vector<Pool>& tracks, double length) {
  for (std::size_t last = crowd - 1; last < tracks.size(); ++last) {
    if (tracks[last].z - tracks[last - (crowd - 1)].z <= length) return true;
  }
  return false;
}

/// The tracks of one class of weight and one cell of z become their weighted mean. Borders are rounded as floats.
std::vector<Pool> pooled(const std::vector<Pool>& tracks) {
  std::multimap<float, Pool> by_class;
  for (const Pool& track : tracks) {
    const float weight = 1.0f / static_cast<float>(track.variance);
    const float octave = std::ldexp(1.0f, std::ilogb(weight));
    by_class.emplace(weight < 1.5f * octave ? octave : 1.5f * octave, track);
  }
  std::map<std::tuple<float, float, int>, std::vector<Pool>> groups;
  for (int place = 0; const auto& [least_weight, track] : by_class) {
    const float cell = std::floor(static_cast<float>(track.z) * (std::sqrt(least_weight) * cells_per_error));
    groups[{least_weight, cell, place++ / largest_pool}].push_back(track);
  }
  std::vector<Pool> pools;
  for (const auto& [key, group] : groups) {
    double weight = 0;
    double moment = 0;
    for (const Pool& track : group) {
      weight += 1 / track.variance;
      moment += track.z / track.variance;
    }
    const auto members = static_cast<double>(group.size());
    pools.push_back({{moment / weight, members / weight}, members});
  }
  std::ranges::stable_sort(pools, {}, &Pool::z);
  return pools;
}

class MixtureFit {
 public:
  MixtureFit(const vertices::Parameters& parameters, const std::vector<LineTrack>& line) : parameters_(parameters) {
    const float largest_variance = parameters.mixture_error_max * parameters.mixture_error_max;
    for (const LineTrack& track : line) {
      if (track.variance <= largest_variance) tracks_.push_back({track});
    }
    if (tracks_.empty()) return;
    const std::size_t size = tracks_.size();
    total_yield_ = static_cast<double>(size);
    background_ = {tracks_[size / 2].z, first_background * total_yield_, 0};
    width2_ = std::max<double>(
        std::pow((tracks_[size - 1 - size / 4].z - tracks_[size / 4].z) / quartiles_per_width, 2), least_width2);
    if (is_crowded(tracks_, parameters.mixture_error_max)) tracks_ = pooled(tracks_);

    for (int track = 0; track < std::ssize(tracks_); ++track) {
      if (tracks_[track].variance <= largest_variance / 4 && is_best_nearby(track))
        sources_.push_back({tracks_[track].z, 0, 0});
    }
    for (Source& source : sources_) source.yield = mean_yield();

    for (int round = 0; round < most_rounds && !sources_.empty(); ++round) {
      reach_ = parameters.mixture_reach * reach_in(round, static_cast<float>(mean_yield()));
      const int before = static_cast<int>(sources_.size());
      step(round > 0);
      prune();
      if (has_settled(round, before, static_cast<int>(sources_.size()))) break;
    }
    if (!sources_.empty()) step(true);
  }

  [[nodiscard]] std::vector<MixtureVertex> vertices(const std::vector<LineTrack>& line) const {
    const std::vector<double> totals = total_densities();
    std::vector<MixtureVertex> found;
    for (const Source& source : sources_) {
      const Sums sums = sums_of(source, totals);
      const double certainty = sums.information / std::max(1.0, sums.chi2 / std::max(source.yield - 1, 1.0));
      found.push_back({source.z, std::min<double>(1 / std::sqrt(certainty), reach_), {}});
    }
    for (int place = 0; place < std::ssize(line) && !sources_.empty(); ++place) {
      const auto density = [&](const Source& source) {
        return near(source.z, line[place]) ? from(source, line[place]).density : 0;
      };
      const auto best = std::ranges::max_element(sources_, {}, density);
      double total = 0;
      for (const Source& source : sources_) total += density(source);
      if (density(*best) > background_.yield * background_at(line[place].z).density() &&
          density(*best) >= parameters_.mixture_share_min * total) {
        found[best - sources_.begin()].places.push_back(place);
      }
    }
    return found;
  }

 private:
  struct Sums {
    double yield = 0;
    double weight = 0;
    double moment = 0;
    double chi2 = 0;
    double information = 0;
  };

  [[nodiscard]] bool is_best_nearby(int track) const {
    const auto rank = [&](int place) {
      return std::pair(1.0f / static_cast<float>(tracks_[place].variance), ~lot_of(place));
    };
    for (int other = 0; other < std::ssize(tracks_); ++other) {
      if (std::pow(tracks_[other].z - tracks_[track].z, 2) < tracks_[track].variance && rank(other) > rank(track))
        return false;
    }
    return true;
  }

  [[nodiscard]] double mean_yield() const { return total_yield_ / static_cast<double>(sources_.size()); }
  [[nodiscard]] bool near(double z, const LineTrack& track) const { return std::abs(track.z - z) <= reach_; }
  [[nodiscard]] Student<7> background_at(double z) const { return {z - background_.z, width2_}; }

  [[nodiscard]] Contribution from(const Source& source, const LineTrack& track) const {
    const Student<31> core{track.z - source.z, variance_scale_ * track.variance};
    const Student<1> tail{core.distance, 31 * core.scale2};
    const double in_core = (1 - tail_fraction) * core.density();
    const double in_tail = tail_fraction * tail.density();
    return {source.yield * (in_core + in_tail),
            (in_core * core.weight() + in_tail * tail.weight()) / (in_core + in_tail)};
  }

  [[nodiscard]] std::vector<double> total_densities() const {
    std::vector<double> totals;
    for (const LineTrack& track : tracks_) {
      double& total = totals.emplace_back(background_.yield * background_at(track.z).density());
      for (const Source& source : sources_) total += near(source.z, track) ? from(source, track).density : 0;
    }
    return totals;
  }

  [[nodiscard]] Sums sums_of(const Source& source, const std::vector<double>& totals) const {
    Sums sums;
    for (std::size_t track = 0; track < tracks_.size(); ++track) {
      if (!near(source.z, tracks_[track])) continue;
      const auto [density, weight] = from(source, tracks_[track]);
      const double fraction = density / totals[track];
      const double distance = tracks_[track].z - source.z;
      const double tracks = fraction * tracks_[track].members;
      sums.yield += tracks;
      sums.weight += tracks * weight;
      sums.moment += tracks * weight * distance;
      sums.chi2 += tracks * weight * distance * distance;
      sums.information += tracks * fraction * weight;
    }
    return sums;
  }

  /// One step of expectation-maximisation.
  void step(bool with_scale) {
    const std::vector<double> totals = total_densities();
    double chi2 = 0;
    double ndof = 0;
    for (Source& source : sources_) {
      const Sums sums = sums_of(source, totals);
      source = {source.z + (sums.weight > 0 ? sums.moment / sums.weight : 0), sums.yield,
                std::max(sums.weight, std::pow(reach_, -2))};
      chi2 += sums.chi2;
      ndof += std::max(sums.yield - 1, 0.0);
    }
    std::ranges::stable_sort(sources_, {}, &Source::z);
    if (with_scale) {
      variance_scale_ = std::clamp<double>((variance_scale_ * chi2 + trust_in_errors) / (ndof + trust_in_errors),
                                           least_variance_scale, most_variance_scale);
    }

    Sums rest;
    for (std::size_t track = 0; track < tracks_.size(); ++track) {
      const Student<7> shape = background_at(tracks_[track].z);
      const double fraction = tracks_[track].members * background_.yield * shape.density() / totals[track];
      const double weight = fraction * shape.weight() * width2_;
      rest.yield += fraction;
      rest.weight += weight;
      rest.moment += weight * shape.distance;
      rest.chi2 += weight * shape.distance * shape.distance;
    }
    background_ = {background_.z + rest.moment / (rest.weight + background_inertia), std::max(rest.yield, 1.0), 0};
    width2_ =
        std::max<double>((rest.chi2 + background_inertia * width2_) / (rest.yield + background_inertia), least_width2);
  }

  static Source merged(const Source& a, const Source& b) {
    return {std::lerp(a.z, b.z, b.weight / (a.weight + b.weight)), a.yield + b.yield, a.weight + b.weight};
  }

  [[nodiscard]] double log_prior(double z, double weight) const {
    const double vertices_per_cm = static_cast<double>(sources_.size()) * background_at(z).density();
    return std::log(vertices_per_cm * std::sqrt(2 * std::numbers::pi / weight) * usual_yield / mean_yield());
  }

  /// The log-likelihood that the tracks near z lose if their density falls by less(track).
  template <class Less>
  [[nodiscard]] double loss(double z, const std::vector<double>& totals, const Less& less) const {
    double sum = 0;
    for (std::size_t track = 0; track < tracks_.size(); ++track) {
      if (near(z, tracks_[track]))
        sum -=
            tracks_[track].members * std::log(std::max<double>(1 - less(tracks_[track]) / totals[track], least_ratio));
    }
    return sum;
  }

  [[nodiscard]] double odds_of_existing(const Source& source, const std::vector<double>& totals) const {
    if (source.yield > std::max<double>(certain_yield, mean_yield() / 2)) return certain;
    const auto own = [&](const LineTrack& track) { return from(source, track).density; };
    return loss(source.z, totals, own) - source.yield + log_prior(source.z, source.weight);
  }

  [[nodiscard]] double odds_of_being_two(const Source& a, const Source& b, const std::vector<double>& totals) const {
    const double gap = b.z - a.z;
    if (gap > reach_ || gap * gap > resolved_chi2 * (a.yield / a.weight + b.yield / b.weight)) return certain;
    const Source both = merged(a, b);
    const auto excess = [&](const LineTrack& track) {
      return from(a, track).density + from(b, track).density - from(both, track).density;
    };
    return loss(both.z, totals, excess) + log_prior(b.z, a.weight * b.weight / both.weight) -
           gain_by_misjudged_errors(static_cast<float>(both.yield));
  }

  void prune() {
    const std::vector<double> totals = total_densities();
    const std::size_t count = sources_.size();
    std::vector<double> apart(count + 2, certain);  // from the source before
    for (std::size_t n = 1; n < count; ++n) {
      apart[n] = odds_of_being_two(sources_[n - 1], sources_[n], totals) - parameters_.mixture_merge_odds;
    }
    std::vector<Source> kept;
    for (std::size_t n = 0; n < count; ++n) {
      const bool awaits_merger = apart[n] < 0 || apart[n + 1] < 0;
      if (apart[n + 1] < 0 && apart[n + 1] < apart[n] && apart[n + 1] <= apart[n + 2]) {
        kept.push_back(merged(sources_[n], sources_[n + 1]));
        ++n;
      } else if (sources_[n].yield >= least_yield &&
                 (awaits_merger || odds_of_existing(sources_[n], totals) >= parameters_.mixture_drop_odds)) {
        kept.push_back(sources_[n]);
      }
    }
    sources_ = kept;
  }

  vertices::Parameters parameters_;
  std::vector<Pool> tracks_;
  std::vector<Source> sources_;
  Source background_{};
  double total_yield_ = 0;
  double reach_ = 0;
  double width2_ = 1;
  double variance_scale_ = 1;
};

}  // namespace

std::vector<MixtureVertex> fit_mixture(const vertices::Parameters& parameters, const std::vector<LineTrack>& line) {
  return MixtureFit(parameters, line).vertices(line);
}

}  // namespace kreco::reference
