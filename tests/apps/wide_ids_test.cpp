// Ids of 64 bits give the results of narrow ids in the same order, and come back as they were.

#include <algorithm>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/mpirun.hpp"

namespace kreco::testing {
namespace {

using IdColumns = std::vector<std::string>;

const IdColumns all_id_columns{"track", "true_track", "hit", "module", "channel", "seed_channel", "neighbours"};

/// Tracks and hits are signed. Modules and channels pass 2^63 from number 64 on.
std::string wide_id(const std::string& column, const std::string& cell) {
  const std::int64_t id = std::stoll(cell);
  if (id < 0 && (column == "true_track" || column == "neighbours")) return cell;
  if (column == "hit") return std::to_string((id - 50) * 4'000'000'001);
  if (column.ends_with("track")) return std::to_string((id + 8) * (1 << 30));
  return std::to_string((std::uint64_t{1} << 63) + (static_cast<std::uint64_t>(id - 64) << 28));
}

std::vector<std::string> cells_in(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

std::string with_wide_columns(const std::string& table, const IdColumns& columns) {
  std::istringstream lines(table);
  std::string text;
  std::getline(lines, text);
  std::vector<std::string> header = cells_in(text);
  for (std::string& name : header) name = name.starts_with("neighbours") ? "neighbours" : name;
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> cells = cells_in(line);
    for (std::size_t n = 0; n < cells.size(); ++n) {
      if (std::ranges::count(columns, header[n]) > 0) cells[n] = wide_id(header[n], cells[n]);
    }
    text += fmt::format("\n{}", fmt::join(cells, ","));
  }
  return text + "\n";
}

void widen_dataset(const Sandbox& sandbox, const std::string& from, const std::string& to, const IdColumns& columns) {
  for (const std::string& table : io::open_dataset(sandbox / from)->tables()) {
    sandbox.write(fmt::format("{}/{}.csv", to, table),
                  with_wide_columns(sandbox.read(fmt::format("{}/{}.csv", from, table)), columns));
  }
}

TEST_CASE("Every app hands wide ids on, and numbers its own objects as ever", "[wide_ids]") {
  const auto [app, name, handed_on] = GENERATE(table<std::string, std::string, IdColumns>({
      {"ecal", "ecal_edge_cases", {"channel"}},
      {"clusters", "clusters_edge_cases", {"channel", "seed_channel", "topo"}},
      {"pixels", "pixels_phase2", {"module"}},
      {"candidates", "candidates_edge_cases", {"hit", "module"}},
      {"tracks", "tracks_edge_riemann", {"track"}},
      {"vertices", "vertices_edge_cases", {"track"}},
      {"dedx", "dedx_edge_cases", {"track"}},
  }));
  CAPTURE(app);
  const Sandbox sandbox;
  sandbox.bring("tests/data/" + name, "case");
  sandbox.succeed("cp -r case/input narrow && { [ ! -d case/conditions ] || cp case/conditions/*.csv narrow; }");
  widen_dataset(sandbox, "narrow", "wide", all_id_columns);
  const std::string job = "kreco-" + app + " case/config.yaml --set launch.batch_events=2 ";
  sandbox.succeed(job + "--input narrow --output narrow_out && " + job + "--input wide --output wide_out");
  for (const std::string& table : io::open_dataset(sandbox / "narrow_out")->tables()) {
    CHECK(sandbox.read("wide_out/" + table + ".csv") ==
          with_wide_columns(sandbox.read("narrow_out/" + table + ".csv"), handed_on));
  }
}

TEST_CASE("Wide ids pass through derive, a chain, validate and HDF5", "[wide_ids]") {
  const Sandbox sandbox;
  const std::string format = io::hdf5_is_built() ? ".h5" : "_copy";
  sandbox.write("job.yaml", "chain: {apps: [candidates, tracks, vertices]}\nsimulation: {tracks: {pileup: 8}}\n");
  sandbox.succeed("kreco simulate candidates job.yaml --events 2 --output narrow");
  widen_dataset(sandbox, "narrow", "wide", all_id_columns);
  for (const char* width : {"narrow", "wide"}) {
    sandbox.succeed(
        fmt::format("kreco convert {0} {0}{1} && kreco derive candidates --input {0}{1} --output {0}_tables && "
                    "kreco-chain job.yaml --input {0}{1} --conditions {0}_tables --output {0}_out{1} && "
                    "kreco validate chain {0} {0}_out{1} --report {0}.json && kreco convert {0}_out{1} {0}_out",
                    width, format));
  }
  CHECK(sandbox.read("wide_tables/layer_pairs.csv") == sandbox.read("narrow_tables/layer_pairs.csv"));
  for (const std::string table : {"hits", "candidates", "tracks", "track_vertex"}) {
    CHECK(sandbox.read("wide_out/" + table + ".csv") ==
          with_wide_columns(sandbox.read("narrow_out/" + table + ".csv"), {"hit", "module"}));
  }
  CHECK(figure(sandbox.read("wide.json"), "candidates.efficiency") > 0.5);
  CHECK(sandbox.read("wide.json") == sandbox.read("narrow.json"));
}

TEST_CASE("One wide id in the last event serves, on ranks and with --resume too", "[wide_ids]") {
  const Sandbox sandbox;
  const std::string format = io::hdf5_is_built() ? ".h5" : "_copy";
  std::string tracks = "event,track,z0,z0_error,pt\n";
  for (int event = 0; event < 8; ++event) tracks += fmt::format("{0},1,0.5,0.01,2\n{0},2,0.5,0.01,2\n", event);
  sandbox.write("narrow.csv", tracks);
  sandbox.write("wide.csv", tracks + "7,18446744073709551615,0.5,0.01,2\n");
  const auto type_of_track = [&](const std::string& dataset) {
    return io::open_dataset(sandbox / (dataset + format))->describe({"track_vertex", {}}).find("track")->type;
  };
  const std::string job = "kreco-vertices --set launch.batch_events=1 --input ";
  sandbox.succeed(job + "narrow.csv --output narrow" + format + " && " + job + "wide.csv --output wide" + format);
  CHECK(type_of_track("narrow") == io::Type::int32);
  CHECK(type_of_track("wide") == io::Type::uint64);

  sandbox.succeed(job + "wide.csv --resume --output resumed" + format);
  sandbox.succeed(fmt::format("kreco compare wide{0} resumed{0}", format));
  require_mpi(sandbox);
  sandbox.succeed(mpirun(2) + job + "wide.csv --output divided" + format);
  sandbox.succeed(fmt::format("kreco compare wide{0} divided{0}", format));
}

TEST_CASE("Messages give wide ids as the files have them", "[wide_ids]") {
  const auto [name, from, to, message] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"hits", "7,0,2,18446744073709551615", "7,0,2,9223372036854775808",
       "hits.csv, row 2, column module: module 9223372036854775808 is not in the table modules"},
      {"hits", "\n5000000002", "\n-5000000001", "row 2, column hit: hit -5000000001 is repeated"},
      {"hits", "\n5000000002", "\n18446744073709551616", "'18446744073709551616' is not a whole number"},
      {"hits", "\n5000000002", "\n9223372036854775808", "'-5000000001' is not a whole number from 0"},
      {"candidates", "5000000002,1", "5000000003,1", "row 2, column hit: hit 5000000003 is not in this event's hits"},
      {"candidates", "5000000002,1", "5000000002,0", "order 0 is repeated in track 4503599627370496"},
      {"modules", "\n3,", "\n18446744073709551615,", "row 2, column module: module 18446744073709551615 is repeated"},
  }));
  const Sandbox sandbox;
  sandbox.write("in/modules.csv", "module,u_0,u_1,u_2,v_0,v_1,v_2\n18446744073709551615,0,1,0,0,0,1\n3,0,1,0,0,0,1\n");
  sandbox.write("in/hits.csv",
                "hit,x,y,z,module,var_u,var_v\n-5000000001,3,0,1,3,1,1\n5000000002,7,0,2,18446744073709551615,1,1\n");
  sandbox.write("in/candidates.csv",
                "track,hit,order\n4503599627370496,-5000000001,0\n4503599627370496,5000000002,1\n");
  sandbox.edit("in/" + name + ".csv", from, to);
  sandbox.refuse("kreco-tracks --input in --output out", message);
}

}  // namespace
}  // namespace kreco::testing
