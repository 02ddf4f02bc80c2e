#pragma once

// Which true vertex each found one is, as docs/vertices.md defines it.

#include <vector>

#include "kreco/core/io/ids/id_map.hpp"
#include "kreco/simulation/match_table.hpp"
#include "kreco/simulation/vertices/simulation.hpp"

namespace kreco::simulation {

struct TrueVertexRow {
  int vertex = 0;
  float z = no_value;
  int n_tracks = 0;  ///< selected
  int findable = 0;
  int matches = 0;
};

struct FoundVertexRow {
  std::uint64_t event = 0;
  int vertex = 0;
  float z = 0.0f;
  int n_tracks = 0;
  int matched = 0;
  int merged = 0;
  int true_vertex = no_match;
  int true_n_tracks = 0;
  float z_residual = no_value;
};

/// Takes one event after another, each in the order of these functions.
class VertexMatcher {
 public:
  void begin(const std::vector<TrueVertex>& truth, std::vector<FoundVertexRow> found);

  /// Of a true vertex, or of a negative number that stands for none.
  int row_of(int true_vertex) {
    const int row = true_numbers_.add(true_vertex);
    if (row == std::ssize(truth_)) truth_.push_back({true_vertex});
    return row;
  }
  /// A true vertex has a track that passes the cuts.
  void select(int row) { ++truth_[row].n_tracks; }
  /// A found vertex, or a number that is none, has a track of a true one.
  void hold(int vertex, int row) {
    const int number = found_numbers_.find(vertex);
    if (number == io::IdMap::absent) return;
    held_.push_back({row, std::exchange(latest_held_[number], static_cast<int>(held_.size()))});
  }

  void match();

  [[nodiscard]] const std::vector<TrueVertexRow>& truth() const { return truth_; }
  [[nodiscard]] const std::vector<FoundVertexRow>& found() const { return found_; }

 private:
  struct HeldTrack {
    int row;
    int previous;  ///< of the same found vertex
  };

  void match(FoundVertexRow& vertex);

  io::IdMap true_numbers_;
  io::IdMap found_numbers_;
  std::vector<TrueVertexRow> truth_;
  std::vector<FoundVertexRow> found_;
  std::vector<HeldTrack> held_;
  std::vector<int> latest_held_;  ///< by found vertex
  std::vector<int> shares_;       ///< by row: its tracks in one found vertex. All 0 between two of those
  std::vector<int> sharing_;      ///< the rows that have some
};

}  // namespace kreco::simulation
