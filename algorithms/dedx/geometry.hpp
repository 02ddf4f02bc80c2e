#pragma once

// The pad plane of the ALICE TPC. Lengths are in cm.

#include <algorithm>
#include <array>

namespace kreco::dedx {

inline constexpr int sector_count = 36;  ///< 0 to 17 at z > 0
inline constexpr int row_count = 152;
inline constexpr int region_count = 10;
inline constexpr int stack_count = 4;  ///< IROC, OROC1, OROC2, OROC3
inline constexpr int pads_per_sector = 14'560;
inline constexpr double drift_length = 250;

/// Rows of equal pads.
struct Region {
  int first_row;
  int stack;
  double pad_height;
  double pad_width;
};

inline constexpr std::array<Region, region_count> regions{{{0, 0, 0.75, 0.416},
                                                           {17, 0, 0.75, 0.42},
                                                           {32, 0, 0.75, 0.42},
                                                           {48, 0, 0.75, 0.436},
                                                           {63, 1, 1, 0.6},
                                                           {81, 1, 1, 0.6},
                                                           {97, 2, 1.2, 0.608},
                                                           {113, 2, 1.2, 0.588},
                                                           {127, 3, 1.5, 0.604},
                                                           {140, 3, 1.5, 0.607}}};

inline constexpr int first_row_of_oroc1 = regions[4].first_row;
inline constexpr int first_row_of_oroc2 = regions[6].first_row;
inline constexpr int first_row_of_oroc3 = regions[8].first_row;

struct PadRow {
  int region;
  int stack;
  int first_pad;  ///< among the sector's pads
  int pads;
  double radius;
};

inline constexpr std::array<PadRow, row_count> pad_rows = [] {
  // Pads in a row, and the number of such rows.
  constexpr int runs[][2] = {{66, 3},  {68, 3},  {70, 3},  {72, 3},  {74, 4},  {76, 4},  {78, 3},  {80, 3},  {82, 3},
                             {84, 3},  {86, 3},  {88, 3},  {90, 4},  {92, 3},  {94, 3},  {92, 3},  {94, 3},  {96, 3},
                             {98, 3},  {100, 3}, {76, 4},  {78, 3},  {80, 4},  {82, 3},  {84, 4},  {86, 3},  {88, 3},
                             {90, 4},  {92, 3},  {94, 4},  {96, 3},  {98, 3},  {100, 2}, {102, 3}, {104, 3}, {106, 1},
                             {110, 2}, {112, 3}, {114, 3}, {116, 3}, {118, 5}, {120, 2}, {122, 2}, {124, 3}, {126, 2},
                             {128, 3}, {130, 2}, {132, 3}, {134, 2}, {136, 2}, {138, 2}};
  constexpr std::array first_radius{85.225, 135.2, 171.4, 209.65};
  std::array<PadRow, row_count> rows{};
  int row = 0;
  int first_pad = 0;
  for (const auto& [pads, count] : runs) {
    for (const int end = row + count; row < end; ++row, first_pad += pads) {
      const auto number = std::ranges::upper_bound(regions, row, {}, &Region::first_row) - regions.begin() - 1;
      const Region& region = regions[number];
      const int in_stack = row - std::ranges::find(regions, region.stack, &Region::stack)->first_row;
      rows[row] = {static_cast<int>(number), region.stack, first_pad, pads,
                   first_radius[region.stack] + in_stack * region.pad_height};
    }
  }
  return rows;
}();
static_assert(pad_rows.back().first_pad + pad_rows.back().pads == pads_per_sector);

/// A pad's place among all of them.
constexpr int pad_number(int sector, int row, int pad) {
  return sector * pads_per_sector + pad_rows[row].first_pad + pad;
}

}  // namespace kreco::dedx
