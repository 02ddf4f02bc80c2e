#include "kreco/simulation/pixels/hit_matching.hpp"

#include <cmath>

namespace kreco::simulation {
namespace {

constexpr float farthest_match = 0.05f;  // cm

/// A module may have hundreds of hits, so it is cut into slabs across x + y + z. Between matches that sum differs by
/// at most half a slab. `shift` is in slabs.
std::uint64_t slab_of(const HitPlace& hit, float shift) {
  constexpr float per_width = 1 / (3.5f * farthest_match);
  constexpr float most_slabs = 1 << 20;
  const float place = (hit.x + hit.y + hit.z) * per_width + shift;
  const auto slab = std::abs(place) < most_slabs ? static_cast<int>(std::floor(place)) : 0;
  return static_cast<std::uint64_t>(hit.module) << 21 ^ static_cast<std::uint64_t>(slab + (1 << 20));
}

float squared_distance(const HitPlace& a, const HitPlace& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

}  // namespace

void HitMatcher::list_by_slab(std::span<const HitPlace> hits) {
  slabs_.truncate(0);
  latest_.assign(hits.size(), no_match);
  previous_.resize(hits.size());
  for (int hit = 0; hit < std::ssize(hits); ++hit) {
    previous_[hit] = std::exchange(latest_[slabs_.add(slab_of(hits[hit], 0.0f))], hit);
  }
}

HitMatches HitMatcher::match(std::span<const HitPlace> true_hits, std::span<const HitPlace> hits) {
  list_by_slab(hits);
  HitMatches matches{{}, std::vector<HitMatches::Found>(hits.size())};
  for (int row = 0; row < std::ssize(true_hits); ++row) {
    std::pair nearest(farthest_match * farthest_match, int{no_match});
    for (const float shift : {-0.5f, 0.5f}) {
      const int slab = slabs_.find(slab_of(true_hits[row], shift));
      for (int hit = slab == io::IdMap::absent ? no_match : latest_[slab]; hit != no_match; hit = previous_[hit]) {
        nearest = std::min(nearest, {squared_distance(hits[hit], true_hits[row]), hit});
      }
    }
    const auto [distance2, hit] = nearest;
    matches.of_true_hit.push_back(hit);
    if (hit == no_match) continue;
    HitMatches::Found& found = matches.of_hit[hit];
    if (++found.matches == 1 || distance2 < found.distance2) found = {found.matches, row, distance2};
  }
  return matches;
}

}  // namespace kreco::simulation
