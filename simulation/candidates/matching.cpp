#include "kreco/simulation/candidates/matching.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace kreco::simulation {
namespace {

constexpr float findable_pt = 0.9f;
constexpr float findable_z0 = 12.0f;
constexpr std::size_t findable_layers = 3;

using Owners = std::unordered_map<int, int>;  // true tracks, by hit

bool starts_from_pixels(const io::DatasetReader& truth) {
  return truth.width_of("hits", "true_track") == 0 && truth.has("true_hits");
}

io::RecordLayout<FinderHit> hits_on_modules(const std::string& table) {
  return io::RecordLayout<FinderHit>(table).column("event", &FinderHit::event).column("module", &FinderHit::module);
}

io::RecordLayout<FinderHit> placed_hits(const std::string& table) {
  return hits_on_modules(table).column("x", &FinderHit::x).column("y", &FinderHit::y).column("z", &FinderHit::z);
}

io::RecordLayout<FinderHit> true_hits_of(const io::DatasetReader& truth) {
  if (starts_from_pixels(truth)) return placed_hits("true_hits").column("track", &FinderHit::true_track);
  return hits_on_modules("hits").column("hit", &FinderHit::hit).column("true_track", &FinderHit::true_track);
}

/// Each true hit picks the nearest hit of its module, and a hit belongs to the nearest of those that pick it.
Owners owners_by_distance(const std::vector<FinderHit>& true_hits, const std::vector<FinderHit>& hits) {
  constexpr float farthest = 0.05f;  // cm
  std::unordered_map<int, std::vector<const FinderHit*>> by_module;
  Owners owners;
  for (const FinderHit& hit : hits) {
    by_module[hit.module].push_back(&hit);
    owners[hit.hit] = no_true_track;
  }
  std::unordered_map<int, float> owner_distance;
  for (const FinderHit& truth : true_hits) {
    const auto distance = [&](const FinderHit* hit) {
      return std::hypot(hit->x - truth.x, hit->y - truth.y, hit->z - truth.z);
    };
    const auto& near = by_module[truth.module];
    if (near.empty()) continue;
    const FinderHit* const hit = std::ranges::min(near, {}, distance);
    float& best = owner_distance.try_emplace(hit->hit, farthest).first->second;
    if (distance(hit) > best) continue;
    best = distance(hit);
    owners[hit->hit] = truth.true_track;
  }
  return owners;
}

/// The true track that owns at least three quarters of the hits.
int majority(const std::vector<int>& owners) {
  const auto holds_most = [&](int owner) {
    return owner >= 0 && 4 * std::ranges::count(owners, owner) >= 3 * std::ssize(owners);
  };
  const auto found = std::ranges::find_if(owners, holds_most);
  return found == owners.end() ? no_true_track : *found;
}

/// Returns the layout of a table that the result has.
template <class Record>
io::RecordLayout<Record> required_of(const io::DatasetReader& result, io::RecordLayout<Record> layout) {
  if (result.has(layout.schema().name)) return layout;
  throw InputError(result.location(layout.schema().name) +
                   ": no such table, and found tracks cannot be matched to the truth without it. Keep it in "
                   "chain.keep, or name its dataset before the later result");
}

}  // namespace

bool is_truth_of_hits(const io::DatasetReader& truth) {
  return !truth.has("candidates") && (truth.width_of("hits", "true_track") > 0 || truth.has("true_hits"));
}

int EventMatch::true_track_of(int candidate, const std::string& table) const {
  const auto found = true_track.find(candidate);
  if (found != true_track.end()) return found->second;
  throw InputError(
      fmt::format("{}: track {} is not among the candidates, so this is not their result", table, candidate));
}

CandidateMatcher::CandidateMatcher(const io::DatasetReader& truth, const io::DatasetReader& result)
    : location_(truth.location(true_hits_of(truth).schema().name)),
      layers_(truth),
      tracks_(truth, perigees_layout()),
      true_hits_(truth, true_hits_of(truth)),
      links_(result, required_of(result, io::RecordLayout<TrackLink>("candidates")
                                             .column("event", &TrackLink::event)
                                             .column("track", &TrackLink::track)
                                             .column("hit", &TrackLink::hit))),
      links_location_(result.location("candidates")) {
  if (truth.has("true_vertices")) vertices_.emplace(truth, true_vertices_layout());
  if (starts_from_pixels(truth))
    found_hits_.emplace(result, required_of(result, placed_hits("hits").column("hit", &FinderHit::hit)));
}

std::optional<io::EventId> CandidateMatcher::peek() { return vertices_ ? vertices_->peek() : true_hits_.peek(); }

EventMatch CandidateMatcher::take(const io::EventId& event) {
  if (vertices_) vertices_->take(event);
  const std::vector<FinderHit> true_hits = true_hits_.take(event);
  std::map<int, std::set<int>> layers_crossed;
  Owners owners;
  for (const FinderHit& hit : true_hits) {
    if (const int layer = layers_.of(hit.module, location_); layer >= 0) layers_crossed[hit.true_track].insert(layer);
    owners[hit.hit] = hit.true_track;
  }
  if (found_hits_) owners = owners_by_distance(true_hits, found_hits_->take(event));

  EventMatch match;
  for (const TrueTrack& track : tracks_.take(event)) {
    if (is_prompt(track, findable_pt, findable_z0) && layers_crossed[track.track].size() >= findable_layers) {
      match.findable.insert(track.track);
    }
  }
  std::map<int, std::vector<int>> owners_of_hits;
  for (const TrackLink& link : links_.take(event)) {
    if (!owners.contains(link.hit)) {
      throw InputError(fmt::format("{}: hit {} of {} is unknown, so this is not the result of that input",
                                   links_location_, link.hit, event.text()));
    }
    owners_of_hits[link.track].push_back(owners[link.hit]);
  }
  for (const auto& [track, own] : owners_of_hits) match.true_track[track] = majority(own);
  return match;
}

void CandidateMatcher::expect_end() {
  tracks_.expect_end(location_);
  links_.expect_end(location_);
}

}  // namespace kreco::simulation
