#include "kreco/tests/reference/candidates_reference.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace kreco::reference {
namespace {

struct UsableHit {
  int id;
  int module;
  float x;
  float y;
  float z;
  float r;
  float size;
  int phi;
  const candidates::Layer* layer;
};

struct Doublet {
  const UsableHit* inner;
  const UsableHit* outer;
  bool starts;
  bool linked = false;
  bool killed = false;
  std::size_t longest_chain = 0;
  std::vector<Doublet*> next{};
};

int integer_azimuth(float x, float y) {
  const float ratio = (std::abs(x) - std::abs(y)) / (std::abs(x) + std::abs(y));
  const float q = x < 0 ? -ratio : ratio;
  const float t = q * q;
  const float p =
      q * (-10422.177734375f + t * (3349.97412109375f + t * (-1525.589599609375f + t * 406.64190673828125f)));
  const int angle = (x < 0 ? 24576 : 8192) + static_cast<int>(p);
  return ((y < 0 ? -angle : angle) + 65536) % 65536;
}

/// By layer.
std::map<int, std::vector<UsableHit>> usable_hits(const candidates::Parameters& parameters,
                                                  const candidates::Conditions& conditions, const EventHits& hits) {
  std::map<int, std::vector<UsableHit>> usable;
  for (const simulation::FinderHit& hit : hits) {
    const int id = std::ranges::find(conditions.modules, hit.module, &candidates::Module::module)->layer;
    const auto layer = std::ranges::find(conditions.layers, id, &candidates::Layer::layer);
    const float x = hit.x - parameters.beam_spot[0];
    const float y = hit.y - parameters.beam_spot[1];
    const float z = hit.z - parameters.beam_spot[2];
    const float r = std::sqrt(x * x + y * y);
    if (r >= 0.001f && r <= 1000 && std::abs(z) <= 1000 && layer != conditions.layers.end()) {
      const float size = std::isfinite(hit.size_v) ? hit.size_v : 0;
      usable[id].push_back({hit.hit, hit.module, x, y, z, r, size, integer_azimuth(x, y), &*layer});
    }
  }
  return usable;
}

float least_diameter2(float pt, float field) {
  const double radius = pt / (0.00299792458 * std::abs(field));
  return static_cast<float>(4 * radius * radius);
}

bool sizes_fit(const candidates::LayerPair& pair, const UsableHit& i, const UsableHit& o) {
  if (i.size <= 0) return true;
  const float dr = o.r - i.r;
  const bool too_short = i.size < pair.size_min;
  const bool differ = o.size > 0 && std::abs(o.size - i.size) > pair.size_step_max;
  const bool misses = std::abs(i.size * dr - pair.size_slope * std::abs(o.z - i.z)) > pair.size_miss_max * dr;
  return !too_short && !differ && !misses;
}

bool make_doublet(const candidates::Parameters& parameters, const candidates::LayerPair& pair, const UsableHit& i,
                  const UsableHit& o) {
  const int gap = std::min(std::abs(i.phi - o.phi), 65536 - std::abs(i.phi - o.phi));
  if (gap > pair.phi_max * 32768.0 / std::numbers::pi + 0.5) return false;
  const std::array values{i.z, i.r, o.z, o.r, o.z - i.z};
  for (std::size_t n = 0; const candidates::Window& window : candidates::pair_windows) {
    if (values[n] < pair.*window.min || values[n] > pair.*window.max) return false;
    ++n;
  }
  const float dr = o.r - i.r;
  const float angle = static_cast<float>(gap) * static_cast<float>(std::numbers::pi / 32768);
  return dr > 0 && dr <= pair.dr_max && std::abs(i.z * o.r - i.r * o.z) <= parameters.z0_max * dr &&
         angle * angle * (least_diameter2(parameters.doublet_pt_min, parameters.field) - i.r * o.r) <= dr * dr &&
         sizes_fit(pair, i, o);
}

bool make_triplet(const candidates::Parameters& parameters, const UsableHit& a, const UsableHit& b,
                  const UsableHit& c) {
  const float area = (b.z - a.z) * (c.r - b.r) - (b.r - a.r) * (c.z - b.z);
  const float dr = c.r - a.r;
  const float dz = c.z - a.z;
  const float tolerance = b.layer->rz_tolerance;
  if (area * area > tolerance * tolerance * (dr * dr * (dr * dr + dz * dz))) return false;
  const float ux = a.x - b.x;
  const float uy = a.y - b.y;
  const float vx = c.x - b.x;
  const float vy = c.y - b.y;
  const float uu = ux * ux + uy * uy;
  const float vv = vx * vx + vy * vy;
  const float n = ux * vy - uy * vx;
  const float wx = uu * vy - vv * uy;
  const float wy = vv * ux - uu * vx;
  const float ww = wx * wx + wy * wy;
  const float d = a.layer->d0_max;
  const float g = n * (b.x * b.x + b.y * b.y - d * d) + (b.x * wx + b.y * wy);
  return least_diameter2(parameters.triplet_pt_min, parameters.field) * (n * n) <= ww && g * g <= d * d * ww;
}

bool kills(const Doublet& rival, const Doublet& own, float cos2) {
  const auto dot = [](const Doublet& a, const Doublet& b) {
    return (a.inner->x - a.outer->x) * (b.inner->x - b.outer->x) +
           (a.inner->y - a.outer->y) * (b.inner->y - b.outer->y) +
           (a.inner->z - a.outer->z) * (b.inner->z - b.outer->z);
  };
  return rival.linked && own.linked && rival.inner->module != own.inner->module &&
         dot(own, rival) * dot(own, rival) >= cos2 * (dot(own, own) * dot(rival, rival)) &&
         std::pair(dot(rival, rival), rival.inner->id) < std::pair(dot(own, own), own.inner->id);
}

std::vector<std::vector<Doublet*>> all_chains(std::vector<Doublet>& doublets) {
  std::vector<std::vector<Doublet*>> chains;
  for (Doublet& first : doublets) {
    if (first.starts && !first.killed) chains.push_back({&first});
  }
  for (std::size_t done = 0; done < chains.size(); ++done) {
    const std::vector<Doublet*> chain = chains[done];
    for (Doublet* member : chain) member->longest_chain = std::max(member->longest_chain, chain.size());
    for (Doublet* next : chain.back()->next) {
      if (!next->killed) chains.emplace_back(chain).push_back(next);
    }
  }
  return chains;
}

std::vector<Doublet> all_doublets(const candidates::Parameters& parameters, const candidates::Conditions& conditions,
                                  std::map<int, std::vector<UsableHit>>& hits) {
  std::vector<Doublet> doublets;
  for (const candidates::LayerPair& pair : conditions.pairs) {
    for (const UsableHit& inner : hits[pair.inner]) {
      for (const UsableHit& outer : hits[pair.outer]) {
        if (make_doublet(parameters, pair, inner, outer)) doublets.push_back({&inner, &outer, pair.start == 1});
      }
    }
  }
  return doublets;
}

}  // namespace

FoundChains find_chains(const candidates::Parameters& parameters, const candidates::Conditions& conditions,
                        const EventHits& hits) {
  auto usable = usable_hits(parameters, conditions, hits);
  std::vector<Doublet> doublets = all_doublets(parameters, conditions, usable);
  std::map<const UsableHit*, std::vector<Doublet*>> ending_at;
  for (Doublet& doublet : doublets) ending_at[doublet.outer].push_back(&doublet);

  FoundChains found{};
  for (Doublet& second : doublets) {
    for (Doublet* first : ending_at[second.inner]) {
      if (!make_triplet(parameters, *first->inner, *second.inner, *second.outer)) continue;
      first->next.push_back(&second);
      first->linked = second.linked = true;
      ++found.triplets;
    }
  }
  for (Doublet& doublet : doublets) {
    doublet.killed = parameters.fishbone && std::ranges::any_of(ending_at[doublet.outer], [&](const Doublet* rival) {
                       return kills(*rival, doublet, parameters.fishbone_cos2);
                     });
  }
  for (const std::vector<Doublet*>& chain : all_chains(doublets)) {
    const auto in_longer = [&](const Doublet* member) { return member->longest_chain > chain.size(); };
    if (std::ssize(chain) + 1 < parameters.min_hits || std::ranges::any_of(chain, in_longer)) continue;
    Chain& ids = found.candidates.emplace_back(1, chain[0]->inner->id);
    for (const Doublet* member : chain) ids.push_back(member->outer->id);
  }
  std::ranges::sort(found.candidates);
  return found;
}

}  // namespace kreco::reference
