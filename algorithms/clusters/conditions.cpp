#include "kreco/clusters/conditions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "kreco/core/errors.hpp"

namespace kreco::clusters {
namespace {

[[noreturn]] void refuse(const Conditions& conditions, std::size_t row, const std::string& column,
                         const std::string& complaint) {
  throw RowError("channels", row, column,
                 "channel " + std::to_string(conditions.channels[row].channel) + " " + complaint);
}

void check_row(const Conditions& conditions, std::size_t row) {
  const Channel& cell = conditions.channels[row];
  const auto require = [&](bool holds, const char* column, auto value, const char* rule) {
    if (holds) return;
    refuse(conditions, row, column, "has " + to_text(static_cast<float>(value)) + ", but it must be " + rule);
  };
  if (cell.channel < 0 || !std::in_range<int>(cell.channel)) {
    refuse(conditions, row, "channel", "is not from 0 to 2^31 - 1");
  }
  require(cell.layer == 0 || cell.layer == 1, "layer", cell.layer, "0 (barrel) or 1 (endcap)");
  require(cell.depth >= 1, "depth", cell.depth, "at least 1");
  require(std::isfinite(cell.x), "x", cell.x, "finite");
  require(std::isfinite(cell.y), "y", cell.y, "finite");
  require(std::isfinite(cell.z), "z", cell.z, "finite");
  require(!conditions.has_thresholds || (std::isfinite(cell.threshold) && cell.threshold > 0), "threshold",
          cell.threshold, "finite and above 0");
  require(!conditions.has_seed_thresholds || (std::isfinite(cell.seed_threshold) && cell.seed_threshold >= 0),
          "seed_threshold", cell.seed_threshold, "finite and at least 0");
}

std::string slot_name(int slot) { return "neighbours_" + std::to_string(slot); }

/// A cell's neighbours as rows of the table, without links to itself and repeats.
using NeighbourRows = std::array<int, neighbour_count>;
constexpr int no_row = -1;

std::vector<NeighbourRows> find_neighbour_rows(const Conditions& conditions) {
  const std::vector<Channel>& channels = conditions.channels;
  std::unordered_map<std::int64_t, int> row_of({{no_neighbour, no_row}}, channels.size());
  for (int row = 0; row < std::ssize(channels); ++row) {
    if (!row_of.emplace(channels[row].channel, row).second) refuse(conditions, row, "channel", "is repeated");
  }
  std::vector<NeighbourRows> links(channels.size());
  for (int row = 0; row < std::ssize(channels); ++row) {
    links[row].fill(no_row);
    for (int slot = 0; slot < neighbour_count; ++slot) {
      const std::int64_t neighbour = channels[row].neighbours[slot];
      const auto entry = row_of.find(neighbour);
      if (entry == row_of.end()) {
        refuse(conditions, row, slot_name(slot),
               "has the neighbour " + std::to_string(neighbour) + ", which is not in the table (-1 means none)");
      }
      if (entry->second != row && std::ranges::count(links[row], entry->second) == 0) links[row][slot] = entry->second;
    }
  }
  return links;
}

/// From a cell's centre to a neighbour's.
struct Step {
  std::array<double, 3> along{};
  double length = 0;  ///< 0 for an empty slot

  Step() = default;
  Step(const Channel& from, const Channel& to)
      : along{static_cast<double>(to.x) - static_cast<double>(from.x),
              static_cast<double>(to.y) - static_cast<double>(from.y),
              static_cast<double>(to.z) - static_cast<double>(from.z)},
        length(std::sqrt(dot(*this))) {}

  [[nodiscard]] double dot(const Step& other) const {
    return std::inner_product(along.begin(), along.end(), other.along.begin(), 0.0);
  }
};

/// Whether a step is the diagonal of a rectangle whose sides are two of the other steps. That holds for the corners of
/// square and oblong cells, and for no neighbour of a hexagon.
bool is_diagonal(const Step& step, const std::array<Step, neighbour_count>& steps) {
  constexpr double largest_cosine = 0.2;
  constexpr double largest_miss = 0.35;  // of the shorter side
  const auto is_shorter = [&](const Step& other) { return other.length > 0 && other.length < step.length; };
  for (int first = 0; first < neighbour_count; ++first) {
    const Step& a = steps[first];
    for (int second = 0; second < first && is_shorter(a); ++second) {
      const Step& b = steps[second];
      if (!is_shorter(b) || std::abs(a.dot(b)) > largest_cosine * a.length * b.length) continue;
      const auto miss = [&](int axis) { return a.along[axis] + b.along[axis] - step.along[axis]; };
      if (std::hypot(miss(0), miss(1), miss(2)) < largest_miss * std::min(a.length, b.length)) return true;
    }
  }
  return false;
}

struct Link {
  std::size_t row;
  int slot;
};

/// Real geometries have some irregular cells, so only a majority counts as a wrong order of the columns.
void check_sides(const Conditions& conditions, const std::vector<NeighbourRows>& links) {
  const std::vector<Channel>& channels = conditions.channels;
  std::vector<Link> corners_as_sides;
  std::size_t judged = 0;
  for (std::size_t row = 0; row < links.size(); ++row) {
    if (neighbour_count - std::ranges::count(links[row], no_row) < 3) continue;
    ++judged;
    std::array<Step, neighbour_count> steps;
    std::ranges::transform(links[row], steps.begin(),
                           [&](int other) { return other == no_row ? Step() : Step(channels[row], channels[other]); });
    int slot = 0;
    while (slot < side_count && !is_diagonal(steps[slot], steps)) ++slot;
    if (slot < side_count) corners_as_sides.push_back({row, slot});
  }
  if (2 * corners_as_sides.size() <= judged) return;
  const auto [row, slot] = corners_as_sides.front();
  refuse(conditions, row, slot_name(slot),
         "touches " + std::to_string(channels[row].neighbours[slot]) +
             " only at a corner, and most cells have such a neighbour in a slot for sides. Put the four sides in "
             "neighbours_0 to neighbours_3, and the corners after them");
}

/// A link that the other cell does not return is dropped. Many such links mean that the table has another convention.
void check_links_are_mutual(const Conditions& conditions, const std::vector<NeighbourRows>& links) {
  constexpr std::size_t always_tolerated = 8;
  std::vector<Link> one_way;
  std::size_t count = 0;
  for (std::size_t row = 0; row < links.size(); ++row) {
    for (int slot = 0; slot < neighbour_count; ++slot) {
      if (links[row][slot] == no_row) continue;
      ++count;
      const SlotGroup slots(conditions, slot);
      const auto group = std::span(links[links[row][slot]]).subspan(slots.first, slots.count);
      if (std::ranges::count(group, static_cast<int>(row)) == 0) one_way.push_back({row, slot});
    }
  }
  if (one_way.size() <= std::max(count / 3, always_tolerated)) return;
  const auto [row, slot] = one_way.front();
  refuse(
      conditions, row, slot_name(slot),
      "is not listed back as a " + std::string(SlotGroup(conditions, slot).first == 0 ? "side" : "corner") +
          " by its neighbour " + std::to_string(conditions.channels[row].neighbours[slot]) + ", and " +
          std::to_string(one_way.size()) + " of " + std::to_string(count) +
          " links are one-way. Two cells must list each other" +
          (conditions.is_hexagonal ? ""
                                   : " both in neighbours_0 to neighbours_3 (sides), or both after those (corners)"));
}

float at_depth(const ByDepth& setting, const char* name, const Channel& channel) {
  if (const float* value = std::get_if<float>(&setting)) return *value;
  const auto& list = std::get<std::vector<float>>(setting);
  if (channel.depth <= std::ssize(list)) return list[channel.depth - 1];
  throw ParameterError(std::string(channel.layer == 0 ? "clusters.barrel." : "clusters.endcap.") + name,
                       "is too short: channel " + std::to_string(channel.channel) + " has depth " +
                           std::to_string(channel.depth) + ", and the list ends at " + std::to_string(list.size()));
}

}  // namespace

void check(const Conditions& conditions) {
  for (std::size_t row = 0; row < conditions.channels.size(); ++row) check_row(conditions, row);
  const std::vector<NeighbourRows> links = find_neighbour_rows(conditions);
  if (!conditions.is_hexagonal) check_sides(conditions, links);
  check_links_are_mutual(conditions, links);
}

Cuts cuts_of(const Channel& channel, const Conditions& conditions, const Parameters& parameters) {
  const LayerParameters& layer = channel.layer == 0 ? parameters.barrel : parameters.endcap;
  Cuts cuts{conditions.has_thresholds ? channel.threshold : at_depth(layer.threshold, "threshold", channel),
            conditions.has_seed_thresholds ? channel.seed_threshold
                                           : at_depth(layer.seed_threshold, "seed_threshold", channel),
            at_depth(layer.seed_pt, "seed_pt", channel), at_depth(layer.log_weight_scale, "log_weight_scale", channel)};
  if (cuts.log_weight_scale == 0) cuts.log_weight_scale = cuts.threshold;
  return cuts;
}

}  // namespace kreco::clusters
