#pragma once

// The `channels` table. docs/clusters.md explains the columns.

#include <array>
#include <cstdint>
#include <vector>

#include "kreco/clusters/parameters.hpp"

namespace kreco::clusters {

/// The first four neighbours share a side with the cell, and the others a corner.
inline constexpr int side_count = 4;
inline constexpr int neighbour_count = 8;
inline constexpr int hexagon_sides = 6;
inline constexpr std::int64_t no_neighbour = -1;

struct Channel {
  std::int64_t channel = 0;
  int layer = 0;  ///< 0 is the barrel and 1 the endcap
  int depth = 1;
  float x = 0.0f;
  float y = 0.0f;
  float z = 0.0f;
  std::array<std::int64_t, neighbour_count> neighbours{-1, -1, -1, -1, -1, -1, -1, -1};
  float threshold = 0.0f;
  float seed_threshold = 0.0f;
};

struct Conditions {
  std::vector<Channel> channels;
  // Whether the channels' own values replace those of the parameters.
  bool has_thresholds = false;
  bool has_seed_thresholds = false;
  bool is_hexagonal = false;  ///< all neighbours share a side, in whichever slot
};

/// The slots in which a neighbour must list a cell back, if the cell has it in `slot`.
struct SlotGroup {
  int first;
  int count;

  SlotGroup(const Conditions& conditions, int slot)
      : first(conditions.is_hexagonal || slot < side_count ? 0 : side_count),
        count(conditions.is_hexagonal ? neighbour_count : side_count) {}
};

/// Throws a RowError for the first bad value, or if the neighbours contradict each other or the positions.
void check(const Conditions& conditions);

/// The values in force for one channel, in GeV.
struct Cuts {
  float threshold;
  float seed_threshold;
  float seed_pt;
  float log_weight_scale;
};

/// Throws a ParameterError if a list does not reach the channel's depth.
Cuts cuts_of(const Channel& channel, const Conditions& conditions, const Parameters& parameters);

}  // namespace kreco::clusters
