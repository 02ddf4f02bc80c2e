// kreco derive clusters, and kreco-clusters on cells that are not CMS's.

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

constexpr const char* derive_cells = "kreco derive clusters --input cells.csv --output cells";

/// Cells at whole multiples of two steps. The one at (0, 0) lies on the beam, and is channel 5050.
struct CellGrid {
  std::array<double, 2> right{2, 0};
  std::array<double, 2> up{0, 2};
  double jitter = 0;
  std::set<std::pair<int, int>> places{};

  static int channel(int column, int row) { return 5050 + 100 * row + column; }

  CellGrid& fill(int reach) {
    for (int row = -reach; row <= reach; ++row) {
      for (int column = -reach; column <= reach; ++column) places.emplace(column, row);
    }
    return *this;
  }

  [[nodiscard]] std::string csv() const {
    std::mt19937 engine(1);
    std::uniform_real_distribution<> error(-jitter, jitter);
    std::string text = "name,channel,x,y,z\n";
    for (const auto& [column, row] : places) {
      text += fmt::format("cell,{},{}", channel(column, row), column * right[0] + row * up[0] + error(engine));
      text += fmt::format(",{},300\n", column * right[1] + row * up[1] + error(engine));
    }
    return text;
  }

  /// The slots from `first` to `end` of each cell must hold exactly the cells that these steps reach.
  void check_slots(const Sandbox& sandbox, int width, int first, int end,
                   const std::vector<std::pair<int, int>>& steps) const {
    const io::Table table =
        io::open_dataset(sandbox / "cells")->read_all({"channels", {{"neighbours", io::Type::int32, width}}});
    REQUIRE(table.rows() == places.size());
    for (std::size_t index = 0; const auto& [column, row] : places) {
      const auto slots = table.column<int>("neighbours").subspan(width * index++, width);
      std::set<int> found(slots.begin() + first, slots.begin() + end);
      found.erase(-1);
      std::set<int> expected;
      for (const auto& [across, along] : steps) {
        for (const int sign : {-1, 1}) {
          const std::pair place(column + sign * across, row + sign * along);
          if (places.contains(place)) expected.insert(channel(place.first, place.second));
        }
      }
      CAPTURE(column, row);
      CHECK(found == expected);
    }
  }
};

std::vector<double> cluster_column(const Sandbox& sandbox, const std::string& column) {
  const io::Table rows = io::open_dataset(sandbox / "out")->read_all({"clusters", {{column, io::Type::float64}}});
  return {rows.column<double>(column).begin(), rows.column<double>(column).end()};
}

TEST_CASE("Derived neighbours are those of the grid, around holes and not across cracks", "[cells]") {
  CellGrid grid = GENERATE(CellGrid{}, CellGrid{{1.6, 1.2}, {-1.2, 1.6}, 0.05}, CellGrid{{1, 0}, {0, 7}});
  grid.fill(4).places.erase({-2, 1});
  std::erase_if(grid.places, [](const auto& place) { return place.first == 2; });
  const Sandbox sandbox;
  sandbox.write("cells.csv", grid.csv());
  sandbox.succeed(derive_cells);
  grid.check_slots(sandbox, 8, 0, 4, {{1, 0}, {0, 1}});
  grid.check_slots(sandbox, 8, 4, 8, {{1, 1}, {1, -1}});
}

TEST_CASE("Hexagons get six sides, and each of them vetoes a seed", "[cells]") {
  CellGrid grid{{2, 0}, {1, std::numbers::sqrt3}, 0.03};
  grid.fill(3).places.erase({2, 1});
  const Sandbox sandbox;
  sandbox.write("cells.csv", grid.csv());
  CHECK_THAT(sandbox.succeed(derive_cells), Catch::Matchers::ContainsSubstring("48 hexagonal cells"));
  grid.check_slots(sandbox, 6, 0, 6, {{1, 0}, {0, 1}, {1, -1}});

  std::string hits = "event,channel,energy\n";
  for (const int other : {5051, 5049, 5150, 4950, 4951, 5149}) hits += fmt::format("{0},5050,5\n{0},{0},4\n", other);
  sandbox.write("rechits.csv", hits);
  sandbox.succeed(
      "kreco-clusters --input rechits.csv --conditions cells --output out --set clusters.topo_neighbours=4");
  CHECK(cluster_column(sandbox, "energy") == std::vector(6, 9.0));
}

TEST_CASE("A module centred on the beam gives clusters on its axis", "[cells]") {
  const Sandbox sandbox;
  sandbox.write("cells.csv", CellGrid().fill(2).csv());
  sandbox.write("rechits.csv", "channel,energy\n5050,9\n5049,2\n5051,2\n5150,2\n4950,2\n");
  sandbox.succeed(derive_cells);
  const std::string run = "kreco-clusters --input rechits.csv --conditions cells --output out";
  sandbox.succeed(run);
  CHECK(cluster_column(sandbox, "energy") == std::vector{17.0});
  for (const char* column : {"x", "y", "phi"}) CHECK(cluster_column(sandbox, column) == std::vector{0.0});
  CHECK(std::isfinite(cluster_column(sandbox, "eta").at(0)));
  CHECK(cluster_column(sandbox, "eta").at(0) > 20);
  sandbox.succeed(run + " --set clusters.barrel.seed_pt=0.001");
  CHECK(cluster_column(sandbox, "energy").empty());
}

TEST_CASE("A table may have fewer or more slots for neighbours than eight", "[cells]") {
  const Sandbox sandbox;
  sandbox.write("in/rechits.csv", "channel,energy\n1,5\n2,4\n");
  const auto write_slots = [&](const std::string& first, const std::string& second) {
    std::string header = "channel,x,y,z";
    for (int slot = 0; slot <= std::ranges::count(first, ','); ++slot) header += fmt::format(",neighbours_{}", slot);
    sandbox.write("in/channels.csv", fmt::format("{}\n1,0,0,90,{}\n2,2,2,90,{}\n", header, first, second));
  };
  const auto seeds = [&](const std::string& first, const std::string& second) {
    write_slots(first, second);
    sandbox.succeed("kreco-clusters --input in --output out");
    CHECK(cluster_column(sandbox, "topo").back() == 1);
    return cluster_column(sandbox, "topo").size();
  };
  CHECK(seeds("2,-1", "-1,1") == 1);
  CHECK(seeds("2,-1,-1,-1,-1,-1", "-1,-1,-1,-1,-1,1") == 1);
  CHECK(seeds("-1,-1,-1,-1,2", "-1,-1,-1,-1,1") == 2);
  CHECK(seeds("-1,-1,-1,-1,2,-1,-1,-1,-1", "-1,-1,-1,-1,-1,-1,-1,-1,1") == 2);
  write_slots("-1,-1,-1,-1,2,2,2,2,2", "-1,-1,-1,-1,-1,-1,-1,-1,1");
  sandbox.refuse("kreco-clusters --input in --output out", "row 1, column neighbours_8");
}

TEST_CASE("kreco derive clusters refuses cells that it cannot link", "[cells]") {
  const Sandbox sandbox;
  for (const auto& [rows, message] : std::map<std::string, std::string>{
           {"", "cells.csv: it has no cells"},
           {"1,0,0,0\n1,1,0,0\n", "cells.csv, row 2, column channel"},
           {"1,0,0,0\n2,nan,0,0\n", "cells.csv, row 2, column x"},
           {"1,0,0,0\n2,0,0,0\n", "has the position and the depth of channel 2"},
           {"1,0,0,0\n2,1,0,0\n3,0,1,0\n4,1,1,0\n5,0,0,2\n6,1,0,2\n7,0,1,2\n8,1,1,2\n", "Give each plane its depth"}}) {
    sandbox.write("cells.csv", "channel,x,y,z\n" + rows);
    sandbox.refuse(derive_cells, message);
  }
  std::string far_planes = "channel,x,y,z\n";
  for (int cell = 0; cell < 72; ++cell) {
    far_planes += fmt::format("{},{},{},{}\n", cell, 11 * (cell % 6), 11 * (cell / 6 % 6), 50 * (cell / 36));
  }
  sandbox.write("cells.csv", far_planes);
  sandbox.refuse(derive_cells, "Give each plane its depth");
  sandbox.write("in/channels.csv", "channel,x,y,z,depth\n1,0,0,0,1\n2,0,0,0,2\n3,1,0,0,2\n");
  sandbox.write("in/rechits.csv", "channel,energy\n1,5\n");
  sandbox.refuse("kreco-clusters --input in --output out", "kreco derive clusters");
  CHECK_THAT(sandbox.run("kreco derive clusters --input in --output cells").error,
             Catch::Matchers::ContainsSubstring("1 of 3 cells have no neighbour, such as channel 1"));
}

}  // namespace
}  // namespace kreco::testing
