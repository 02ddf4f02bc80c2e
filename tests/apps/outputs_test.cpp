// The programs destroy nothing of the user's.

#include <algorithm>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/apps/job/parts.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char* one_vertex =
    "event,track,z0,z0_error,pt\n1,0,0.5,0.003,2\n1,1,0.501,0.003,2\n1,2,0.499,0.003,2\n";

std::string ending_of(bool is_hdf5) {
  if (is_hdf5 && !io::hdf5_is_built()) SKIP("this build has no HDF5");
  return is_hdf5 ? ".h5" : "";
}

void write_numbered_part(const apps::PartFolder& folder, std::size_t number) {
  io::Table table({"t", {{"x", io::Type::uint64}}});
  table.resize(1);
  table.column<std::uint64_t>("x")[0] = number;
  folder.write_part(number, {}, [&](io::DatasetWriter& part) {
    part.append(table);
    return apps::PartFolder::Numbers{number, 7};
  });
}

TEST_CASE("A converted copy of an app's output, and an output of version 1, are not the app's", "[outputs]") {
  const Sandbox sandbox;
  const std::string ending = ending_of(GENERATE(false, true));
  const std::string app = "kreco-vertices --input tracks.csv --output ";
  sandbox.write("tracks.csv", one_vertex);
  sandbox.bring("tests/data/version_1", "v1");
  sandbox.succeed(app + "out" + ending + " --resume && " + app + "out" + ending);
  sandbox.succeed("kreco convert out" + ending + " copy" + ending);
  sandbox.refuse(app + "copy" + ending, "which kreco convert made");
  sandbox.refuse(app + "v1/output" + ending, "has no record that kreco-vertices made it");
  sandbox.succeed(app + "v1/output" + ending + " --force && kreco compare copy" + ending + " v1/output" + ending);
}

TEST_CASE("A program may write into its current folder", "[outputs]") {
  const Sandbox sandbox;
  sandbox.write("tracks.csv", one_vertex);
  sandbox.write("here/notes.txt", "mine");
  const std::string app = "kreco-vertices --input ../tracks.csv --output . --report report.json >>log";
  sandbox.succeed("cd here && " + app + " && " + app + " && cat notes.txt vertices.csv report.json");
  CHECK_THAT(sandbox.read("here/log"), ContainsSubstring("wrote"));
}

TEST_CASE("A table that is in the way is refused before any part is made", "[outputs]") {
  const Sandbox sandbox;
  sandbox.write("out/t.csv", "x\n1\n");
  apps::PartFolder folder(sandbox / "out", {"test"});
  CHECK_THROWS_WITH(folder.claim_output({{"t", {}}}), ContainsSubstring("t.csv: the output would replace this file"));
}

TEST_CASE("Parts that are lost or damaged are not whole", "[outputs]") {
  const Sandbox sandbox;
  const std::string ending = ending_of(GENERATE(false, true));
  const std::string output = "out" + ending;
  const auto file = [&](int number) {
    return output + ".parts/00000" + std::to_string(number) + (ending.empty() ? "/t.csv" : ending);
  };
  const std::vector<io::Schema> tables{{"t", {{"x", io::Type::uint64}}}};
  constexpr std::size_t parts = 5;
  apps::PartFolder folder(sandbox / output, {"test"});
  folder.claim_output(tables);
  folder.begin("identity", parts);
  CHECK((std::filesystem::status(folder.path()).permissions() & std::filesystem::perms::all) ==
        std::filesystem::perms::owner_all);
  for (std::size_t number = 0; number < parts; ++number) write_numbered_part(folder, number);

  std::filesystem::remove(sandbox / file(1));
  std::filesystem::resize_file(sandbox / file(2), 2);
  std::string bytes = sandbox.read(file(3));
  bytes[bytes.size() - 2] ^= 1;
  sandbox.write(file(3), bytes);
  sandbox.write(file(4), sandbox.read(file(0)));
  CHECK(folder.numbers_of_whole_part(0));
  for (std::size_t number = 1; number < parts; ++number) {
    CHECK(!folder.numbers_of_whole_part(number));
    write_numbered_part(folder, number);
    CHECK(folder.numbers_of_whole_part(number) == apps::PartFolder::Numbers{number, 7});
  }
  CHECK_THROWS_WITH(io::create_dataset(sandbox / output, {"test"}), ContainsSubstring("another job"));
  CHECK(folder.join(parts, tables, {}) == std::vector{parts});
  const io::Table joined = io::open_dataset(sandbox / output)->read_all(tables[0]);
  CHECK(std::ranges::equal(joined.column<std::uint64_t>("x"), std::vector<std::uint64_t>{0, 1, 2, 3, 4}));

  sandbox.write(output + ".parts/notes.txt", "mine");
  folder.remove();
  CHECK(sandbox.succeed("ls -A " + output + ".parts") == "notes.txt\n");
}

TEST_CASE("The plan of the parts tells inputs apart without their paths", "[outputs]") {
  const Sandbox sandbox;
  sandbox.write("first/tracks.csv", one_vertex);
  sandbox.succeed("cp -rp first second");
  const auto identity = [&](const char* input) {
    apps::Job job;
    job.inputs = {sandbox / input};
    return apps::identity_of(job, {"1.0", "host", "input: " + job.inputs[0].string()});
  };
  CHECK(identity("first") != identity("second"));
  CHECK_THAT(identity("first"), ContainsSubstring("tracks.csv") && !ContainsSubstring("/"));
}

}  // namespace
}  // namespace kreco::testing
