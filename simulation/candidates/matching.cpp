#include "kreco/simulation/candidates/matching.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace kreco::simulation {
namespace {

constexpr float findable_pt = 0.9f;
constexpr float findable_z0 = 12.0f;
constexpr int findable_layers = 3;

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

/// Finds the true track that owns at least three quarters of a candidate's hits, in two passes over the links. The
/// first is the majority vote of Boyer and Moore, and the second counts the winner's hits.
struct Vote {
  int leader = no_match;
  int lead = 0;
  int hits = 0;
  int leaders_hits = 0;

  void cast(int owner) {
    if (lead == 0) leader = owner;
    lead += owner == leader ? 1 : -1;
  }
  void count(int owner) {
    ++hits;
    leaders_hits += static_cast<int>(owner == leader);
  }
  [[nodiscard]] int winner() const { return 4 * leaders_hits >= 3 * hits ? leader : no_match; }
};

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

int EventMatch::number_of(int track, const std::string& table) const {
  const int number = candidates.find(track);
  if (number != io::IdMap::absent) return number;
  throw InputError(fmt::format("{}: track {} is not among the candidates, so this is not their result", table, track));
}

std::vector<TrueTrackRow> EventMatch::true_rows() const {
  std::vector<TrueTrackRow> rows;
  rows.reserve(truth.size());
  for (const TrueTrack& track : truth) {
    const bool accepted = layers[rows.size()] == findable_layers && is_prompt(track, 0.0f, findable_z0);
    rows.push_back(row_of_truth(track, accepted, accepted && is_prompt(track, findable_pt, findable_z0)));
  }
  return rows;
}

CandidateMatcher::CandidateMatcher(const io::DatasetReader& truth, io::RecordLayout<TrueTrack> tracks,
                                   const io::DatasetReader& result)
    : location_(truth.location(true_hits_of(truth).schema().name)),
      tracks_location_(truth.location("truth")),
      layers_(truth),
      tracks_(truth, std::move(tracks)),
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

const EventMatch& CandidateMatcher::take(const io::EventId& event) {
  if (vertices_) vertices_->take(event);
  take_candidates(event, take_hits(event));
  return match_;
}

/// Returns the owner of each true hit.
std::vector<int> CandidateMatcher::take_truth(const io::EventId& event, const std::vector<FinderHit>& true_hits) {
  std::vector<TrueTrack>& truth = match_.truth = tracks_.take(event);
  track_numbers_.truncate(0);
  for (int row = 0; const TrueTrack& track : truth) {
    if (track_numbers_.add(track.track) == row++) continue;
    throw InputError(fmt::format("{}: track {} is repeated in {}", tracks_location_, track.track, event.text()));
  }
  std::vector<int> owners;
  owners.reserve(true_hits.size());
  for (const FinderHit& hit : true_hits) {
    owners.push_back(hit.true_track < 0 ? no_match : track_numbers_.add(hit.true_track));
    if (owners.back() < std::ssize(truth)) continue;
    truth.push_back({event.event, hit.true_track, no_value, no_value, no_value, no_value, no_value});
  }

  std::vector<std::array<int, findable_layers>> crossed(truth.size());
  match_.layers.assign(truth.size(), 0);
  for (std::size_t row = 0; row < true_hits.size(); ++row) {
    const int layer = layers_.of(true_hits[row].module, location_);
    if (layer < 0 || owners[row] == no_match) continue;
    auto& own = crossed[owners[row]];
    int& count = match_.layers[owners[row]];
    if (count < findable_layers && std::count(own.begin(), own.begin() + count, layer) == 0) own[count++] = layer;
  }
  return owners;
}

/// Numbers the hits that candidates may have, and returns the owner of each.
std::vector<int> CandidateMatcher::take_hits(const io::EventId& event) {
  std::vector<FinderHit> hits = true_hits_.take(event);
  std::vector<int> owners = take_truth(event, hits);
  if (found_hits_) {
    const std::vector<HitPlace> true_places = places_of(hits);
    const std::vector<int> true_owners = std::exchange(owners, {});
    hits = found_hits_->take(event);
    const HitMatches matches = hit_matcher_.match(true_places, places_of(hits));
    for (const HitMatches::Found& hit : matches.of_hit)
      owners.push_back(hit.matches == 0 ? no_match : true_owners[hit.true_hit]);
  }
  hit_numbers_.truncate(0);
  for (std::size_t row = 0; row < hits.size(); ++row) owners[hit_numbers_.add(hits[row].hit)] = owners[row];
  return owners;
}

void CandidateMatcher::take_candidates(const io::EventId& event, const std::vector<int>& owner_of_hit) {
  match_.candidates.truncate(0);
  std::vector<std::pair<int, int>> ballots;  // a candidate, and the owner of one of its hits
  for (const TrackLink& link : links_.take(event)) {
    const int hit = hit_numbers_.find(link.hit);
    if (hit == io::IdMap::absent) {
      throw InputError(fmt::format("{}: hit {} of {} is unknown, so this is not the result of that input",
                                   links_location_, link.hit, event.text()));
    }
    ballots.emplace_back(match_.candidates.add(link.track), owner_of_hit[hit]);
  }
  std::vector<Vote> votes(match_.candidates.size());
  for (const auto& [candidate, owner] : ballots) votes[candidate].cast(owner);
  for (const auto& [candidate, owner] : ballots) votes[candidate].count(owner);
  match_.owners.resize(votes.size());
  std::ranges::transform(votes, match_.owners.begin(), &Vote::winner);
}

void CandidateMatcher::expect_end() {
  tracks_.expect_end(location_);
  links_.expect_end(location_);
}

}  // namespace kreco::simulation
