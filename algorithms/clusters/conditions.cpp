#include "kreco/clusters/conditions.hpp"

#include <cmath>
#include <string>
#include <unordered_set>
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
  if (cell.x == 0 && cell.y == 0) refuse(conditions, row, "x", "lies on the beam axis");
  require(!conditions.has_thresholds || (std::isfinite(cell.threshold) && cell.threshold > 0), "threshold",
          cell.threshold, "finite and above 0");
  require(!conditions.has_seed_thresholds || (std::isfinite(cell.seed_threshold) && cell.seed_threshold >= 0),
          "seed_threshold", cell.seed_threshold, "finite and at least 0");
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
  const std::vector<Channel>& channels = conditions.channels;
  std::unordered_set<std::int64_t> known(channels.size());
  for (std::size_t row = 0; row < channels.size(); ++row) {
    check_row(conditions, row);
    if (!known.insert(channels[row].channel).second) refuse(conditions, row, "channel", "is repeated");
  }
  for (std::size_t row = 0; row < channels.size(); ++row) {
    for (int slot = 0; slot < neighbour_count; ++slot) {
      const std::int64_t neighbour = channels[row].neighbours[slot];
      if (neighbour == no_neighbour || known.contains(neighbour)) continue;
      refuse(conditions, row, "neighbours_" + std::to_string(slot),
             "has the neighbour " + std::to_string(neighbour) + ", which is not in the table (-1 means none)");
    }
  }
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
