// Finds each cell's neighbours from the positions alone. docs/own_calorimeter.md has the rules.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "kreco/clusters/stage/tables.hpp"
#include "kreco/simulation/clusters/simulation.hpp"

namespace kreco::simulation {
namespace {

/// For each cell, others as rows of the table, the nearest first.
using CellLinks = std::vector<std::vector<int>>;

bool is_listed(const std::vector<int>& cells, int cell) { return std::ranges::find(cells, cell) != cells.end(); }

/// Keeps the first `most` of each list, and of those the ones that are listed back.
CellLinks mutual_links(CellLinks links, std::size_t most) {
  for (std::vector<int>& own : links) own.resize(std::min(own.size(), most));
  for (int cell = 0; cell < std::ssize(links); ++cell) {
    std::erase_if(links[cell], [&](int other) { return !is_listed(links[other], cell); });
  }
  return links;
}

class CellGeometry {
 public:
  /// Enough to reach across the long side of a cell that is ten times as long as wide.
  static constexpr std::size_t candidate_count = 24;

  explicit CellGeometry(const std::vector<clusters::Channel>& cells) : cells_(cells), nearest_(cells.size()) {
    find_nearest();
  }

  [[nodiscard]] int size() const { return static_cast<int>(cells_.size()); }
  [[nodiscard]] const std::vector<int>& nearest(int cell) const { return nearest_[cell]; }
  [[nodiscard]] double distance(int a, int b) const { return std::sqrt(dot(a, b, b)); }

  [[nodiscard]] CellLinks sides() const {
    CellLinks facing(size());
    for (int cell = 0; cell < size(); ++cell) {
      std::ranges::copy_if(nearest_[cell], std::back_inserter(facing[cell]),
                           [&](int other) { return !has_cell_between(cell, other); });
    }
    facing = mutual_links(facing, candidate_count);
    CellLinks touching = facing;
    for (int cell = 0; cell < size(); ++cell) {
      std::erase_if(touching[cell], [&](int other) { return spans_gap(facing, cell, other); });
    }
    return touching;
  }

  /// Those that are two sides away, around a right angle.
  [[nodiscard]] CellLinks corners(const CellLinks& sides) const {
    CellLinks corners(size());
    for (int cell = 0; cell < size(); ++cell) {
      std::ranges::copy_if(nearest_[cell], std::back_inserter(corners[cell]), [&](int other) {
        return !is_listed(sides[cell], other) && std::ranges::any_of(sides[cell], [&](int middle) {
          return is_listed(sides[middle], other) && is_right_angle(middle, cell, other);
        });
      });
    }
    return corners;
  }

  /// Whether a cell has sides along three axes.
  [[nodiscard]] bool is_stacked(int cell, const std::vector<int>& sides) const {
    for (const int a : sides) {
      for (const int b : sides) {
        const auto is_third_axis = [&](int c) { return is_right_angle(cell, a, c) && is_right_angle(cell, b, c); };
        if (is_right_angle(cell, a, b) && std::ranges::any_of(sides, is_third_axis)) return true;
      }
    }
    return false;
  }

  /// Whether a cell has a side that leads straight out of its plane and into a parallel one. Between planes that are
  /// far apart, only a few cells on the rim have that.
  [[nodiscard]] bool faces_parallel_plane(int cell, const CellLinks& sides) const {
    constexpr double spans_plane = 0.6;  // a cosine just above that of hexagons
    for (const int a : sides[cell]) {
      for (const int b : sides[cell]) {
        if (a >= b || std::abs(cosine(cell, a, b)) > spans_plane) continue;
        const auto closes_mesh = [&](int fourth) { return fourth != cell && is_listed(sides[b], fourth); };
        const auto is_behind = [&](int c) {
          return is_right_angle(cell, a, c) && is_right_angle(cell, b, c) && has_side_along(c, sides[c], cell, a) &&
                 has_side_along(c, sides[c], cell, b);
        };
        if (std::ranges::any_of(sides[a], closes_mesh) && std::ranges::any_of(sides[cell], is_behind)) {
          return true;
        }
      }
    }
    return false;
  }

 private:
  /// Of 75 degrees: halfway between the angles in a grid of hexagons and in one of squares.
  static constexpr double dividing_cosine = 0.26;

  [[nodiscard]] double dot(int from, int a, int b) const {
    const auto along = [&](float clusters::Channel::* axis) {
      return (double{cells_[a].*axis} - cells_[from].*axis) * (double{cells_[b].*axis} - cells_[from].*axis);
    };
    return along(&clusters::Channel::x) + along(&clusters::Channel::y) + along(&clusters::Channel::z);
  }
  [[nodiscard]] double cosine(int vertex, int a, int b) const {
    return dot(vertex, a, b) / std::sqrt(dot(vertex, a, a) * dot(vertex, b, b));
  }
  [[nodiscard]] bool is_right_angle(int vertex, int a, int b) const {
    return std::abs(cosine(vertex, a, b)) < dividing_cosine;
  }

  [[nodiscard]] bool has_side_along(int cell, const std::vector<int>& sides, int from, int to) const {
    constexpr double parallel = 0.9;
    return std::ranges::any_of(sides, [&](int side) {
      return dot(from, to, side) - dot(from, to, cell) > parallel * distance(from, to) * distance(cell, side);
    });
  }

  /// Sweeps each depth along a skew direction, to which no detector's plane is perpendicular.
  void find_nearest() {
    std::vector<std::tuple<int, double, int>> line(size());
    for (int cell = 0; cell < size(); ++cell) {
      line[cell] = {cells_[cell].depth, 0.48 * cells_[cell].x + 0.6 * cells_[cell].y + 0.64 * cells_[cell].z, cell};
    }
    std::ranges::sort(line);
    for (int place = 0; place < size(); ++place) {
      const auto [depth, along, cell] = line[place];
      std::set<std::tuple<double, std::int64_t, int>> best;
      double reach = HUGE_VAL;
      const auto offer = [&](int other_place) {
        if (other_place < 0 || other_place >= size()) return false;
        const auto [other_depth, other_along, other] = line[other_place];
        if (other_depth != depth || (other_along - along) * (other_along - along) > reach) return false;
        if (dot(cell, other, other) > reach) return true;
        best.emplace(dot(cell, other, other), cells_[other].channel, other);
        if (best.size() > candidate_count) reach = std::get<0>(best.extract(std::prev(best.end())).value());
        return true;
      };
      for (int step = 1, open = 1; open > 0; ++step) open = int{offer(place - step)} + int{offer(place + step)};
      for (const auto& entry : best) nearest_[cell].push_back(std::get<2>(entry));
    }
  }

  [[nodiscard]] bool has_cell_between(int a, int b) const {
    const double span = dot(a, b, b);
    return std::ranges::any_of(nearest_[a], [&](int middle) {
      return dot(middle, a, a) < span && dot(middle, b, b) < span && cosine(middle, a, b) < dividing_cosine;
    });
  }

  /// Whether two cells that face each other are much farther apart than those around them.
  [[nodiscard]] bool spans_gap(const CellLinks& facing, int a, int b) const {
    constexpr double widest_step = 1.5;  // halfway to a missing cell
    constexpr double below_diagonal = 1.3;
    constexpr double straight = -0.9;
    double next_in_row = 0;
    for (const auto& [end, other_end] : {std::pair(a, b), std::pair(b, a)}) {
      for (const int next : facing[end]) {
        if (cosine(end, next, other_end) < straight) next_in_row = std::max(next_in_row, distance(end, next));
      }
    }
    if (next_in_row > 0) return distance(a, b) > widest_step * next_in_row;
    const bool joins_two_rows = is_right_angle(a, facing[a][0], b) && is_right_angle(b, facing[b][0], a);
    const double pitch = std::min(distance(a, facing[a][0]), distance(b, facing[b][0]));
    return !joins_two_rows && distance(a, b) > below_diagonal * pitch;
  }

  const std::vector<clusters::Channel>& cells_;
  CellLinks nearest_;
};

/// Three hexagons can all touch each other, and three squares cannot.
bool are_hexagons(const CellLinks& sides) {
  const auto in_triangles = std::ranges::count_if(sides, [&](const std::vector<int>& own) {
    return std::ranges::any_of(own, [&](int a) { return std::ranges::find_first_of(own, sides[a]) != own.end(); });
  });
  return 2 * in_triangles > std::ssize(sides);
}

std::size_t count_links(const CellLinks& links) {
  return std::transform_reduce(links.begin(), links.end(), std::size_t{0}, std::plus(),
                               [](const std::vector<int>& own) { return own.size(); }) /
         2;
}

Derived link_cells(clusters::Conditions& conditions) {
  std::vector<clusters::Channel>& cells = conditions.channels;
  const CellGeometry geometry(cells);
  for (int cell = 0; cell < geometry.size(); ++cell) {
    if (geometry.nearest(cell).empty() || geometry.distance(cell, geometry.nearest(cell)[0]) > 0) continue;
    throw RowError("channels", cell, "x",
                   fmt::format("channel {} has the position and the depth of channel {}", cells[cell].channel,
                               cells[geometry.nearest(cell)[0]].channel));
  }
  const CellLinks touching = geometry.sides();
  for (int cell = 0, stacked = 0; cell < geometry.size(); ++cell) {
    stacked += static_cast<int>(geometry.is_stacked(cell, touching[cell]));
    if (4 * stacked <= geometry.size() && !geometry.faces_parallel_plane(cell, touching)) continue;
    throw RowError("channels", cell, "depth",
                   fmt::format("channel {} and many others lie in planes behind each other. Give each plane its depth",
                               cells[cell].channel));
  }

  conditions.is_hexagonal = are_hexagons(touching);
  const CellLinks sides =
      mutual_links(touching, conditions.is_hexagonal ? clusters::hexagon_sides : clusters::side_count);
  const CellLinks corners = mutual_links(geometry.corners(sides), conditions.is_hexagonal ? 0 : clusters::side_count);
  const auto channel_of = [&](int cell) { return cells[cell].channel; };
  for (int cell = 0; cell < geometry.size(); ++cell) {
    std::ranges::transform(sides[cell], cells[cell].neighbours.begin(), channel_of);
    std::ranges::transform(corners[cell], cells[cell].neighbours.begin() + clusters::side_count, channel_of);
  }

  Derived derived;
  derived.text = fmt::format("{} sides and {} corners between {} {} cells", count_links(sides), count_links(corners),
                             cells.size(), conditions.is_hexagonal ? "hexagonal" : "rectangular");
  derived.tables.push_back(clusters::channels_table(conditions));
  const auto is_lone = [](const std::vector<int>& own) { return own.empty(); };
  if (const auto lone = std::ranges::count_if(sides, is_lone); lone > 0) {
    derived.warnings.push_back(fmt::format("{} of {} cells have no neighbour, such as channel {}", lone, cells.size(),
                                           cells[std::ranges::find_if(sides, is_lone) - sides.begin()].channel));
  }
  if (const std::size_t lost = count_links(touching) - count_links(sides); lost > 0) {
    derived.warnings.push_back(fmt::format("{} of {} shared sides are left out, as their cells have nearer neighbours",
                                           lost, count_links(touching)));
  }
  return derived;
}

}  // namespace

Deriver make_neighbour_deriver(io::Config& config) {
  clusters::read_parameters(config);
  return [](const io::DatasetReader& input, const io::DatasetReader& conditions) {
    // A lone CSV file is the table, whatever its name.
    const io::DatasetReader& source = conditions.has("channels") ? conditions : input;
    const std::string table = source.tables().size() == 1 ? source.tables()[0] : "channels";
    clusters::Conditions cells = clusters::read_cells(source, table);
    if (cells.channels.empty()) throw InputError(source.location(table) + ": it has no cells");
    try {
      clusters::check(cells);
      return link_cells(cells);
    } catch (const RowError& error) {
      throw error.in(source.location(table));
    }
  };
}

}  // namespace kreco::simulation
