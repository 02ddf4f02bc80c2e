#pragma once

// Which found hit each true hit is, as docs/pixels.md defines it.

#include <span>
#include <vector>

#include "kreco/core/io/ids/id_map.hpp"
#include "kreco/simulation/match_table.hpp"

namespace kreco::simulation {

struct HitPlace {
  int module;
  float x;
  float y;
  float z;
};

template <class Hit>
std::vector<HitPlace> places_of(const std::vector<Hit>& hits) {
  std::vector<HitPlace> places;
  places.reserve(hits.size());
  for (const Hit& hit : hits) places.push_back({hit.module, hit.x, hit.y, hit.z});
  return places;
}

/// Hits go by their rows in the event.
struct HitMatches {
  struct Found {
    int matches = 0;
    int true_hit = no_match;  ///< the nearest of those
    float distance2 = 0.0f;
  };

  std::vector<int> of_true_hit;  ///< or `no_match`
  std::vector<Found> of_hit;
};

/// Each true hit picks the nearest hit of its module within 0.05 cm. It keeps its memory from event to event.
class HitMatcher {
 public:
  HitMatches match(std::span<const HitPlace> true_hits, std::span<const HitPlace> hits);

 private:
  void list_by_slab(std::span<const HitPlace> hits);

  io::IdMap slabs_;
  std::vector<int> latest_;    ///< by slab: the last of its hits
  std::vector<int> previous_;  ///< by hit: the one before it in its slab
};

}  // namespace kreco::simulation
