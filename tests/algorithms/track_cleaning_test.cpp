// The cleaning against its rules, applied by brute force to the fit's own numbers.

#include <algorithm>
#include <set>

#include <catch2/catch_test_macros.hpp>

#include "kreco/candidates/finder.hpp"
#include "kreco/core/math/vector_math.hpp"
#include "kreco/tests/reference/candidates_input.hpp"
#include "kreco/tests/support/launches.hpp"
#include "kreco/tracks/fitter.hpp"

namespace kreco::tracks {
namespace {

using reference::to_host;

struct Contender {
  int row;
  std::vector<int> hits;
  float score;
  float z0;
  float z0_error;
  int mark = untouched;

  [[nodiscard]] std::size_t hits_in_common(const Contender& other) const {
    const std::set distinct(hits.begin(), hits.end());
    return std::ranges::count_if(distinct, [&](int hit) { return std::ranges::count(other.hits, hit) > 0; });
  }

  [[nodiscard]] bool shares_doublet(const Contender& other) const {
    for (auto first = hits.begin(); first + 1 < hits.end(); ++first) {
      if (std::search(other.hits.begin(), other.hits.end(), first, first + 2) != other.hits.end()) return true;
    }
    return false;
  }
};

void mark_as_cms(std::vector<Contender>& ranked) {
  std::vector<const Contender*> rest;
  for (auto own = ranked.begin(); own != ranked.end(); ++own) {
    const auto beats = [&](const Contender* other) {
      return (own->hits.size() == 3 || other->hits.size() > own->hits.size()) && own->hits_in_common(*other) > 0;
    };
    const bool repeats =
        std::any_of(ranked.begin(), own, [&](const Contender& other) { return own->shares_doublet(other); });
    if (repeats || std::ranges::any_of(rest, beats)) own->mark = duplicate;
    if (!repeats) rest.push_back(&*own);
  }
}

void add_penalties(std::vector<Contender>& all, const Parameters& parameters) {
  std::vector<float> anchors;
  for (const Contender& own : all) {
    const auto freedom = static_cast<float>(2 * own.hits.size() - 4);
    if (own.hits.size() > 3 && own.z0_error < parameters.cleaning_anchor_error_max && own.score < 2 * freedom)
      anchors.push_back(own.z0);
  }
  if (anchors.empty()) return;
  for (Contender& own : all) {
    const float reach = 2 * std::sqrt(own.z0_error * own.z0_error + 0.005f * 0.005f);
    const auto near =
        std::ranges::count_if(anchors, [&](float z) { return z >= own.z0 - reach && z <= own.z0 + reach; });
    own.score -= 2 * kreco::log(static_cast<float>(near) / (2 * reach * static_cast<float>(anchors.size())) + 0.002f);
  }
}

void mark_greedily(std::vector<Contender>& ranked, const Parameters& parameters) {
  for (auto own = ranked.begin(); own != ranked.end(); ++own) {
    const auto repeats = [&](const Contender& other) {
      return other.mark == untouched && own->hits_in_common(other) > (own->hits.size() - 2) / 2;
    };
    const float most = parameters.cleaning_triplet_score_max + static_cast<float>(20 * (own->hits.size() - 3));
    if ((own->hits.size() == 3 || parameters.cleaning == Cleaning::likelihood) && own->score > most) {
      own->mark = doubtful;
    } else if (std::any_of(ranked.begin(), own, repeats)) {
      own->mark = duplicate;
    }
  }
  if (parameters.cleaning_anchor_chi2_max == 0) return;
  for (Contender& own : ranked) {
    const auto anchors = [&](const Contender& other) {
      const float variance = own.z0_error * own.z0_error + other.z0_error * other.z0_error;
      return other.mark == untouched && other.hits.size() > 3 &&
             other.z0_error < parameters.cleaning_anchor_error_max &&
             (own.z0 - other.z0) * (own.z0 - other.z0) < parameters.cleaning_anchor_chi2_max * variance;
    };
    if (own.mark == untouched && own.hits.size() == 3 && std::ranges::none_of(ranked, anchors)) own.mark = doubtful;
  }
}

/// A finder's candidates in two small events, and their fit without cleaning.
struct FoundTracks {
  candidates::Finder finder;
  Hits hits;
  Candidates links;
  Fitter plain_fitter{{.cleaning = Cleaning::none}};
  Tracks plain;

  explicit FoundTracks(simulation::PixelPhase detector)
      : finder({.fishbone = false}, simulation::make_finder_conditions(detector)) {
    const candidates::Hits input =
        reference::to_device(reference::simulate_hits({{.detector = detector, .pileup = 8}}, 2));
    const candidates::Candidates found = finder.run(Exec(), input);
    hits = {found.hits.events, found.hits.hit, found.hits.x, found.hits.y, found.hits.z, found.hits.cov};
    links = {found.links.events, found.links.track, found.links.hit, found.links.order, found.links.shared};
    plain = plain_fitter.run(Exec(), hits, links);
    Exec().fence();
  }

  [[nodiscard]] std::vector<int> expected_marks(const Parameters& parameters) const {
    const std::array integers{to_host(plain.events), to_host(plain.n_hits), to_host(plain.quality), to_host(links.hit)};
    const auto& [offsets, n_hits, quality, linked] = integers;
    const std::array reals{to_host(plain.d0), to_host(plain.chi2_ndof), to_host(plain.cov), to_host(plain.z0),
                           to_host(plain.z0_error)};
    const auto& [d0, chi2_ndof, cov, z0, z0_error] = reals;
    const bool as_cms = parameters.cleaning == Cleaning::cms;
    std::vector<int> marks(n_hits.size());
    auto link = linked.begin();
    for (std::size_t event = 0; event + 1 < offsets.size(); ++event) {
      std::vector<Contender> ranked;
      for (int row = offsets[event]; row < offsets[event + 1]; link += n_hits[row++]) {
        if (quality[row] == 0) continue;
        const float chi2 = chi2_ndof[row] * static_cast<float>(2 * n_hits[row] - 5);
        const float score = as_cms ? std::abs(d0[row]) : chi2 + d0[row] * d0[row] / cov[15 * row + 5];
        ranked.push_back({row, {link, link + n_hits[row]}, score, z0[row], z0_error[row]});
      }
      if (parameters.cleaning == Cleaning::likelihood) add_penalties(ranked, parameters);
      std::ranges::sort(ranked, {},
                        [](const Contender& own) { return std::tuple(-std::ssize(own.hits), own.score, own.row); });
      as_cms ? mark_as_cms(ranked) : mark_greedily(ranked, parameters);
      for (const Contender& own : ranked) marks[own.row] = own.mark;
    }
    return marks;
  }
};

TEST_CASE("Each cleaning follows its rule, in teams of any size", "[tracks][teams]") {
  for (const auto detector : {simulation::PixelPhase::phase1, simulation::PixelPhase::phase2}) {
    const FoundTracks found(detector);
    for (const Parameters& parameters :
         {Parameters{.cleaning = Cleaning::cms}, Parameters{}, Parameters{.cleaning = Cleaning::likelihood},
          Parameters{.cleaning = Cleaning::likelihood, .cleaning_anchor_error_max = 1e-9f},
          Parameters{.cleaning_triplet_score_max = 3, .cleaning_anchor_chi2_max = 4}}) {
      const std::vector<int> marks = found.expected_marks(parameters);
      CHECK(std::ranges::count(marks, duplicate) > 10);
      std::vector<int> quality = to_host(found.plain.quality);
      for (std::size_t row = 0; row < marks.size(); ++row) quality[row] *= marks[row] == untouched ? 1 : 0;
      for (const int size : testing::team_sizes()) {
        CAPTURE(detector, parameters.cleaning, size);
        Fitter fitter(parameters, {}, testing::teams_of(size));
        const Tracks cleaned = fitter.run(Exec(), found.hits, found.links);
        CHECK((to_host(cleaned.cleaned) == marks));
        CHECK((to_host(cleaned.quality) == quality));
        CHECK((to_host(cleaned.z0) == to_host(found.plain.z0)));
      }
    }
  }
}

TEST_CASE("Candidates that do not say which hits they share are cleaned only on request", "[tracks]") {
  FoundTracks found(simulation::PixelPhase::phase1);
  found.links.shared = {};
  Fitter fitter;
  const Tracks tracks = fitter.run(Exec(), found.hits, found.links);
  CHECK(tracks.cleaned.extent(0) == 0);
  CHECK((to_host(tracks.quality) == to_host(found.plain.quality)));
  Fitter asked({.cleaning = Cleaning::greedy});
  CHECK((to_host(asked.run(Exec(), found.hits, found.links).cleaned) == found.expected_marks({})));
}

}  // namespace
}  // namespace kreco::tracks
