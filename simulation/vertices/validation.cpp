// The vertex finder's figures of merit, as docs/vertices.md defines them.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/candidates/matching.hpp"
#include "kreco/simulation/vertices/matching.hpp"
#include "kreco/vertices/stage/tables.hpp"

namespace kreco::simulation {
namespace {

struct Link {
  std::uint64_t event;
  int track;
  int vertex;
};

bool is_selected(const SimulatedTrack& track, const vertices::Parameters& cuts) {
  return track.n_hits >= cuts.min_hits && track.quality >= cuts.min_quality && track.pt >= cuts.pt_min &&
         std::isfinite(track.pt) && std::abs(track.z0) <= vertices::largest_z &&
         track.z0_error >= vertices::least_z_error && track.z0_error <= vertices::largest_z_error;
}

/// By its true values, so that what the track fit loses counts against the chain.
bool is_selected(const TrueTrack& track, const vertices::Parameters& cuts) {
  return track.n_hits >= cuts.min_hits && std::abs(track.q_over_pt) * cuts.pt_min <= 1;
}

io::RecordLayout<TrueVertexRow> true_vertex_rows_layout() {
  return io::RecordLayout<TrueVertexRow>("vertices_true")
      .column("vertex", &TrueVertexRow::vertex)
      .column("z", &TrueVertexRow::z)
      .column("n_tracks", &TrueVertexRow::n_tracks)
      .column("findable", &TrueVertexRow::findable)
      .column("matches", &TrueVertexRow::matches);
}

io::RecordLayout<FoundVertexRow> found_vertex_rows_layout() {
  return io::RecordLayout<FoundVertexRow>("vertices_found")
      .column("vertex", &FoundVertexRow::vertex)
      .column("z", &FoundVertexRow::z)
      .column("n_tracks", &FoundVertexRow::n_tracks)
      .column("matched", &FoundVertexRow::matched)
      .column("merged", &FoundVertexRow::merged)
      .column("true_vertex", &FoundVertexRow::true_vertex)
      .column("true_n_tracks", &FoundVertexRow::true_n_tracks)
      .column("z_residual", &FoundVertexRow::z_residual);
}

class Tally {
 public:
  explicit Tally(io::DatasetWriter* matches)
      : true_table_(matches, true_vertex_rows_layout()), found_table_(matches, found_vertex_rows_layout()) {}

  void add_event(const io::EventId& event, VertexMatcher& matcher) {
    matcher.match();
    ++events_;
    for (const TrueVertexRow& vertex : matcher.truth()) {
      findable_ += vertex.findable;
      matched_ += std::min(vertex.findable, vertex.matches);
      duplicate_ += std::max(vertex.matches - 1, 0);
    }
    for (const FoundVertexRow& vertex : matcher.found()) {
      ++found_;
      fake_ += 1 - vertex.matched;
      merged_ += vertex.merged;
      if (vertex.vertex == 0 && vertex.true_vertex == 0) ++lead_;
    }
    true_table_.add(event, matcher.truth());
    found_table_.add(event, matcher.found());
  }

  Validation finish() {
    true_table_.flush();
    found_table_.flush();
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
  MatchTable<TrueVertexRow> true_table_;
  MatchTable<FoundVertexRow> found_table_;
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

io::RecordLayout<FoundVertexRow> found_vertices_layout() {
  return io::RecordLayout<FoundVertexRow>("vertices")
      .column("event", &FoundVertexRow::event)
      .column("vertex", &FoundVertexRow::vertex)
      .column("z", &FoundVertexRow::z);
}

io::RecordLayout<Link> vertex_links_layout() {
  return io::RecordLayout<Link>("track_vertex")
      .column("event", &Link::event)
      .column("track", &Link::track)
      .column("vertex", &Link::vertex);
}

/// For a finder's tracks. Each counts for the vertex of the true track that it matches, and a fake for none.
void add_vertices_of_found_tracks(const io::DatasetReader& truth, const io::DatasetReader& result, Tally& tally) {
  const vertices::Parameters cuts = parameters_of(result);
  CandidateMatcher tracks(truth, true_tracks_layout(), result);
  io::RecordCursor true_vertices(truth, true_vertices_layout());
  io::RecordCursor found(result, found_vertices_layout());
  io::RecordCursor links(result, vertex_links_layout());
  const std::string location = result.location("track_vertex");
  VertexMatcher matcher;
  while (const auto event = tracks.peek()) {
    const EventMatch& match = tracks.take(*event);
    matcher.begin(true_vertices.take(*event), found.take(*event));
    for (const TrueTrack& track : match.truth) {
      if (is_selected(track, cuts)) matcher.select(matcher.row_of(track.true_vertex));
    }
    for (const Link& link : links.take(*event)) {
      const int owner = match.owners[match.number_of(link.track, location)];
      matcher.hold(link.vertex, matcher.row_of(owner == no_match ? no_match : match.truth[owner].true_vertex));
    }
    tally.add_event(*event, matcher);
  }
  tracks.expect_end();
  links.expect_end(truth.location("true_vertices"));
  found.expect_end(truth.location("true_vertices"));
}

/// An event's links, by track. The finder keeps the order of its input, so they are mostly found at once.
class LinksByTrack {
 public:
  explicit LinksByTrack(std::vector<Link> links) : links_(std::move(links)) {}

  /// Null if the track has none.
  const Link* find(int track, std::size_t likely_row) {
    if (numbers_.size() == 0) {
      if (likely_row < links_.size() && links_[likely_row].track == track) return &links_[likely_row];
      for (const Link& link : links_) links_[numbers_.add(link.track)] = link;
    }
    const int number = numbers_.find(track);
    return number == io::IdMap::absent ? nullptr : &links_[number];
  }

 private:
  std::vector<Link> links_;
  io::IdMap numbers_;
};

template <class Track>
void add_vertices(const io::DatasetReader& truth, io::RecordLayout<Track> layout, const io::DatasetReader& result,
                  Tally& tally) {
  const vertices::Parameters cuts = parameters_of(result);
  io::RecordCursor tracks(truth, std::move(layout));
  io::RecordCursor true_vertices(truth, true_vertices_layout());
  io::RecordCursor found(result, found_vertices_layout());
  io::RecordCursor links(result, vertex_links_layout());
  VertexMatcher matcher;
  // Every event has a true vertex, though not always a track.
  while (const auto event = true_vertices.peek()) {
    matcher.begin(true_vertices.take(*event), found.take(*event));
    LinksByTrack link_of(links.take(*event));
    for (std::size_t row = 0; const Track& track : tracks.take(*event)) {
      const Link* const link = link_of.find(track.track, row++);
      if (link == nullptr) {
        throw InputError(fmt::format("{}: track {} of {} is missing, so this is not the result of that input",
                                     result.location("track_vertex"), track.track, event->text()));
      }
      if (!is_selected(track, cuts)) continue;
      const int owner = matcher.row_of(track.true_vertex);
      matcher.select(owner);
      matcher.hold(link->vertex, owner);
    }
    tally.add_event(*event, matcher);
  }
  const std::string leader = truth.location("true_vertices");
  tracks.expect_end(leader);
  links.expect_end(leader);
  found.expect_end(leader);
}

}  // namespace

Validation validate_vertices(const io::DatasetReader& truth, const io::DatasetReader& result,
                             io::DatasetWriter* matches) {
  Tally tally(matches);
  if (is_truth_of_hits(truth)) {
    add_vertices_of_found_tracks(truth, result, tally);
  } else if (truth.has("truth") && truth.width_of("tracks", "true_vertex") == 0) {
    add_vertices(truth, true_tracks_layout(), result, tally);
  } else {
    add_vertices(truth, simulated_tracks_layout(), result, tally);
  }
  return tally.finish();
}

}  // namespace kreco::simulation
