#include "kreco/clusters/kernels/detector.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "kreco/core/math/vector_math.hpp"

namespace kreco::clusters {
namespace {

/// The place along Hilbert's curve through the plane of eta and phi, in which calorimeters' cells are about square.
std::uint64_t place_on_curve(const Channel& channel) {
  constexpr int bits = 20;
  constexpr float half_range = 16;
  const auto step_of = [](float angle) {
    return static_cast<std::uint32_t>((min(max(angle, -15.0f), 15.0f) + half_range) * ((1 << bits) / (2 * half_range)));
  };
  std::uint32_t u = step_of(asinh(channel.z / sqrt(max(square(channel.x) + square(channel.y), 1e-30f))));
  std::uint32_t v = step_of(atan2(channel.y, channel.x));
  std::uint64_t place = 0;
  for (int bit = bits - 1; bit >= 0; --bit) {
    const std::uint32_t right = u >> bit & 1;
    const std::uint32_t up = v >> bit & 1;
    place = place << 2 | (3 * right ^ up);
    // The two lower quadrants hold mirror images of the curve.
    if (up == 0) std::tie(u, v) = std::pair(v ^ -right, u ^ -right);
  }
  return place;
}

/// The least energy whose transverse part reaches `pt` in this cell.
float energy_for_pt(const Channel& channel, float pt) {
  const double rho = std::hypot(static_cast<double>(channel.x), static_cast<double>(channel.y));
  if (rho == 0) return pt > 0 ? 2 * largest_energy : 0.0f;
  const double exact = std::min(static_cast<double>(pt) * std::hypot(rho, static_cast<double>(channel.z)) / rho,
                                2 * static_cast<double>(largest_energy));
  const auto rounded = static_cast<float>(exact);
  return static_cast<double>(rounded) < exact ? std::nextafter(rounded, infinity) : rounded;
}

/// Rows in the order of the curve.
std::vector<int> order_in_space(const std::vector<Channel>& channels) {
  std::vector<std::tuple<std::uint64_t, float, std::int64_t>> keys(channels.size());
  std::ranges::transform(channels, keys.begin(), [](const Channel& channel) {
    return std::tuple(place_on_curve(channel), Point{channel.x, channel.y, channel.z}.norm2(), channel.channel);
  });
  std::vector<int> rows(channels.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](int row) { return keys[row]; });
  return rows;
}

void rank_channels(std::vector<Cell>& cells) {
  std::vector<std::pair<int, Cell*>> by_channel(cells.size());
  std::ranges::transform(cells, by_channel.begin(), [](Cell& cell) { return std::pair(cell.channel, &cell); });
  std::ranges::sort(by_channel);
  for (int rank = 0; const auto& [channel, cell] : by_channel) cell->channel_rank = rank++;
}

/// Drops self links and repeats, and then the links that the other cell does not return in the same group.
void clean_links(std::vector<Cell>& cells, const Conditions& conditions) {
  const auto none = static_cast<int>(cells.size());
  for (int cell = 0; cell < none; ++cell) {
    int* const links = cells[cell].neighbours.data();
    for (int slot = 0; slot < neighbour_count; ++slot) {
      if (links[slot] == cell || std::count(links, links + slot, links[slot]) > 0) links[slot] = none;
    }
  }
  for (int cell = 0; cell < none; ++cell) {
    for (int slot = 0; slot < neighbour_count; ++slot) {
      int& link = cells[cell].neighbours[slot];
      if (link == none) continue;
      const SlotGroup slots(conditions, slot);
      const int* const group = cells[link].neighbours.data() + slots.first;
      if (std::count(group, group + slots.count, cell) == 0) link = none;
    }
  }
}

}  // namespace

Detector make_detector(const Conditions& conditions, const Parameters& parameters) {
  const std::vector<Channel>& channels = conditions.channels;
  const auto count = static_cast<int>(channels.size());
  std::unordered_map<std::int64_t, int> cell_of({{no_neighbour, count}}, count);
  for (int cell = 0; const int row : order_in_space(channels)) cell_of[channels[row].channel] = cell++;

  std::vector<Cell> cells(count);
  for (const Channel& channel : channels) {
    const Cuts cuts = cuts_of(channel, conditions, parameters);
    Cell& cell = cells[cell_of[channel.channel]];
    cell.position = {channel.x, channel.y, channel.z};
    cell.threshold = cuts.threshold;
    cell.seed_threshold = std::max(cuts.seed_threshold, energy_for_pt(channel, cuts.seed_pt));
    cell.log_weight_scale = cuts.log_weight_scale;
    cell.channel = static_cast<int>(channel.channel);
    std::ranges::transform(channel.neighbours, cell.neighbours.data(), [&](std::int64_t id) { return cell_of[id]; });
  }
  rank_channels(cells);
  clean_links(cells, conditions);

  std::vector<std::uint32_t> ids(count);
  std::ranges::transform(cells, ids.begin(), &Cell::channel);
  std::vector<float> thresholds(count);
  std::ranges::transform(cells, thresholds.begin(), &Cell::threshold);
  return {IdIndex("kreco::clusters::channels", ids), copy_to_device<Cell>("kreco::clusters::cells", cells),
          copy_to_device<float>("kreco::clusters::thresholds", thresholds)};
}

}  // namespace kreco::clusters
