#include "kreco/simulation/vertices/matching.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace kreco::simulation {
namespace {

constexpr int findable_tracks = 4;
constexpr float match_distance = 0.1f;  // cm

}  // namespace

void VertexMatcher::begin(const std::vector<TrueVertex>& truth, std::vector<FoundVertexRow> found) {
  true_numbers_.truncate(0);
  found_numbers_.truncate(0);
  truth_.clear();
  held_.clear();
  found_ = std::move(found);
  for (const TrueVertex& vertex : truth) {
    const int row = row_of(vertex.vertex);
    truth_[row].z = vertex.z;
  }
  for (const FoundVertexRow& vertex : found_) found_numbers_.add(vertex.vertex);
  latest_held_.assign(found_.size(), no_match);
}

void VertexMatcher::match() {
  for (TrueVertexRow& row : truth_) row.findable = static_cast<int>(row.vertex >= 0 && row.n_tracks >= findable_tracks);
  shares_.assign(truth_.size(), 0);
  for (FoundVertexRow& vertex : found_) {
    sharing_.clear();
    for (int held = latest_held_[found_numbers_.find(vertex.vertex)]; held != no_match; held = held_[held].previous) {
      if (shares_[held_[held].row]++ == 0) sharing_.push_back(held_[held].row);
      ++vertex.n_tracks;
    }
    if (!sharing_.empty()) match(vertex);
    for (const int row : sharing_) shares_[row] = 0;
  }
  std::erase_if(truth_, [](const TrueVertexRow& row) { return row.vertex < 0 && std::isnan(row.z); });
}

void VertexMatcher::match(FoundVertexRow& vertex) {
  const auto precedence = [&](int row) {
    return std::tuple(-shares_[row], truth_[row].vertex < 0, truth_[row].vertex);
  };
  const int own = std::ranges::min(sharing_, {}, precedence);
  TrueVertexRow& owner = truth_[own];
  const float residual = vertex.z - owner.z;
  if (std::isnan(residual) || std::abs(residual) > match_distance) return;
  const auto is_swallowed = [&](int row) {
    return row != own && truth_[row].findable == 1 && 2 * shares_[row] > truth_[row].n_tracks;
  };
  ++owner.matches;
  vertex.matched = 1;
  vertex.merged = static_cast<int>(std::ranges::any_of(sharing_, is_swallowed));
  vertex.true_vertex = owner.vertex;
  vertex.true_n_tracks = owner.n_tracks;
  vertex.z_residual = residual;
}

}  // namespace kreco::simulation
