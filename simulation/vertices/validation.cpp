// The vertex finder's figures of merit, as docs/vertices.md defines them.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include <fmt/format.h>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/candidates/matching.hpp"
#include "kreco/vertices/stage/tables.hpp"

namespace kreco::simulation {
namespace {

constexpr int findable_tracks = 4;
constexpr float match_distance = 0.1f;  // cm

struct FoundVertex {
  std::uint64_t event;
  int vertex;
  float z;
};

struct Link {
  std::uint64_t event;
  int track;
  int vertex;
};

/// Tracks by true vertex.
using Census = std::map<int, int>;

bool is_selected(const SimulatedTrack& track, const vertices::Parameters& cuts) {
  return track.n_hits >= cuts.min_hits && track.quality >= cuts.min_quality && track.pt >= cuts.pt_min &&
         std::isfinite(track.pt) && std::abs(track.z0) <= vertices::largest_z &&
         track.z0_error >= vertices::least_z_error && track.z0_error <= vertices::largest_z_error;
}

/// By its true values, so that what the track fit loses counts against the chain.
bool is_selected(const TrueTrack& track, const vertices::Parameters& cuts) {
  return track.n_hits >= cuts.min_hits && std::abs(track.q_over_pt) * cuts.pt_min <= 1;
}

int owner_of(const Census& held) {
  const auto precedence = [](const auto& entry) { return std::tuple(-entry.second, entry.first < 0, entry.first); };
  return held.empty() ? -1 : std::ranges::min_element(held, {}, precedence)->first;
}

class Tally {
 public:
  void add_event(const std::vector<TrueVertex>& truth, const Census& selected, const std::vector<FoundVertex>& found,
                 std::map<int, Census> held_by_vertex) {
    std::map<int, float> true_z;
    for (const TrueVertex& vertex : truth) true_z[vertex.vertex] = vertex.z;
    const auto is_findable = [&](int vertex) {
      return vertex >= 0 && selected.contains(vertex) && selected.at(vertex) >= findable_tracks;
    };

    std::set<int> owners;
    for (const FoundVertex& vertex : found) {
      const Census& held = held_by_vertex[vertex.vertex];
      const int owner = owner_of(held);
      if (!true_z.contains(owner) || std::abs(vertex.z - true_z[owner]) > match_distance) {
        ++fake_;
        continue;
      }
      if (!owners.insert(owner).second) ++duplicate_;
      if (vertex.vertex == 0 && owner == 0) ++lead_;
      const auto swallows = [&](const auto& other) {
        return other.first != owner && is_findable(other.first) && 2 * other.second > selected.at(other.first);
      };
      if (std::ranges::any_of(held, swallows)) ++merged_;
    }
    ++events_;
    found_ += static_cast<double>(found.size());
    findable_ += static_cast<double>(std::ranges::count_if(selected, is_findable, &Census::value_type::first));
    matched_ += static_cast<double>(std::ranges::count_if(owners, is_findable));
  }

  [[nodiscard]] Validation result() const {
    Validation validation{
        fmt::format("{:.0f} events, {:.0f} findable vertices, {:.0f} found\n", events_, findable_, found_),
        {{"events", events_}, {"findable", findable_}, {"found", found_}}};
    const auto rate = [&](const char* name, double count, double total, const char* meaning) {
      validation.figures.emplace_back(name, count / total);
      const std::string percent = total > 0 ? fmt::format("{:.1f} %", 100 * count / total) : "-";
      validation.text += fmt::format("  {:<11}{:>8}  {}\n", name, percent, meaning);
    };
    rate("efficiency", matched_, findable_, "of findable vertices are found");
    rate("merge", merged_, found_, "of found vertices have swallowed another");
    rate("fake", fake_, found_, "of found vertices match no true one");
    rate("duplicate", duplicate_, found_, "of found vertices repeat another");
    rate("lead", lead_, events_, "of events rank the hard collision first");
    return validation;
  }

 private:
  double events_ = 0;
  double findable_ = 0;
  double found_ = 0;
  double matched_ = 0;
  double merged_ = 0;
  double fake_ = 0;
  double duplicate_ = 0;
  double lead_ = 0;
};

/// The cuts that made the result.
vertices::Parameters parameters_of(const io::DatasetReader& result) {
  io::Config config;
  if (const auto metadata = result.metadata()) config.load_text(metadata->configuration, "the result's configuration");
  return vertices::read_parameters(config);
}

io::RecordLayout<FoundVertex> found_vertices_layout() {
  return io::RecordLayout<FoundVertex>("vertices")
      .column("event", &FoundVertex::event)
      .column("vertex", &FoundVertex::vertex)
      .column("z", &FoundVertex::z);
}

io::RecordLayout<Link> vertex_links_layout() {
  return io::RecordLayout<Link>("track_vertex")
      .column("event", &Link::event)
      .column("track", &Link::track)
      .column("vertex", &Link::vertex);
}

/// For a finder's tracks. Each counts for the vertex of the true track that it matches, and a fake for none.
Validation match_vertices_of_found_tracks(const io::DatasetReader& truth, const io::DatasetReader& result) {
  const vertices::Parameters cuts = parameters_of(result);
  CandidateMatcher matcher(truth, result);
  io::RecordCursor tracks(truth, true_tracks_layout());
  io::RecordCursor true_vertices(truth, true_vertices_layout());
  io::RecordCursor found(result, found_vertices_layout());
  io::RecordCursor links(result, vertex_links_layout());
  const std::string location = result.location("track_vertex");
  Tally tally;
  while (const auto event = matcher.peek()) {
    const EventMatch match = matcher.take(*event);
    Census selected;
    std::unordered_map<int, int> true_vertex;
    for (const TrueTrack& track : tracks.take(*event)) {
      true_vertex[track.track] = track.true_vertex;
      if (is_selected(track, cuts)) ++selected[track.true_vertex];
    }
    std::map<int, Census> held;
    for (const Link& link : links.take(*event)) {
      const auto owner = true_vertex.find(match.true_track_of(link.track, location));
      ++held[link.vertex][owner == true_vertex.end() ? -1 : owner->second];
    }
    tally.add_event(true_vertices.take(*event), selected, found.take(*event), std::move(held));
  }
  matcher.expect_end();
  links.expect_end(truth.location("true_vertices"));
  found.expect_end(truth.location("true_vertices"));
  return tally.result();
}

template <class Track>
Validation match_vertices(const io::DatasetReader& truth, io::RecordLayout<Track> layout,
                          const io::DatasetReader& result) {
  const vertices::Parameters cuts = parameters_of(result);
  io::RecordCursor tracks(truth, std::move(layout));
  io::RecordCursor true_vertices(truth, true_vertices_layout());
  io::RecordCursor found(result, found_vertices_layout());
  io::RecordCursor links(result, vertex_links_layout());
  Tally tally;
  // Every event has a true vertex, though not always a track.
  while (const auto event = true_vertices.peek()) {
    std::unordered_map<int, int> vertex_of;
    for (const Link& link : links.take(*event)) vertex_of[link.track] = link.vertex;
    Census selected;
    std::map<int, Census> held;
    for (const Track& track : tracks.take(*event)) {
      if (!vertex_of.contains(track.track)) {
        throw InputError(fmt::format("{}: track {} of {} is missing, so this is not the result of that input",
                                     result.location("track_vertex"), track.track, event->text()));
      }
      if (!is_selected(track, cuts)) continue;
      const int owner = track.true_vertex;
      ++selected[owner];
      ++held[vertex_of[track.track]][owner];
    }
    tally.add_event(true_vertices.take(*event), selected, found.take(*event), std::move(held));
  }
  const std::string leader = truth.location("true_vertices");
  tracks.expect_end(leader);
  links.expect_end(leader);
  found.expect_end(leader);
  return tally.result();
}

}  // namespace

Validation validate_vertices(const io::DatasetReader& truth, const io::DatasetReader& result) {
  if (is_truth_of_hits(truth)) return match_vertices_of_found_tracks(truth, result);
  const bool from_hits = truth.has("truth") && truth.width_of("tracks", "true_vertex") == 0;
  return from_hits ? match_vertices(truth, true_tracks_layout(), result)
                   : match_vertices(truth, simulated_tracks_layout(), result);
}

}  // namespace kreco::simulation
