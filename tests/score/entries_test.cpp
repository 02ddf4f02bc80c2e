// From a workload's checksums and times to its entry, and from the entries to a score.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "kreco/apps/score/repeated_events.hpp"
#include "kreco/apps/score/scores.hpp"

namespace kreco::apps {
namespace {

const Workload& vertex_workload() { return *std::ranges::find(workloads(), "vertices", &Workload::name); }

Json checked_entry(const Workload& workload) {
  io::MemoryDataset result("the result");
  return entry_of(workload, measure_workload(workload, simulate_scenario(*workload.scenario), {}, result));
}

TEST_CASE("A mismatch says whether the input or the result differs, in any copy", "[score]") {
  Workload workload = vertex_workload();
  const Json right = checked_entry(workload);
  CHECK(right.at("correct") == true);
  CHECK(mismatches_of(workload, right).empty());

  workload.settings = "vertices: {pt_min: 0.51}";
  const Json wrong = joined_entry({right, checked_entry(workload)});
  CHECK(wrong.at("correct") == false);
  CHECK(wrong.at("differs") == "result");
  CHECK(mismatches_of(workload, wrong) ==
        std::vector{"vertices: the result differs: its checksum is " + wrong.at("result_checksum").get<std::string>() +
                    ", not " + workload.checksum});

  Scenario other = *workload.scenario;
  other.settings = "simulation: {vertices: {pileup: 2}}";
  workload.scenario = &other;
  CHECK(checked_entry(workload).at("differs") == "input");
}

TEST_CASE("One wrong bit in any repeat changes the checksum", "[score]") {
  io::Table table({"t", {io::event_field(), {"x", io::Type::int32}}});
  table.resize(3);
  std::ranges::copy(std::array{1, 1, 2}, table.column<std::uint64_t>("event").begin());
  std::ranges::fill(table.column<int>("x"), 6);
  const auto checksum = [](const io::Table& rows, std::size_t times) {
    io::MemoryDataset dataset("");
    dataset.append(rows);
    return checksum_of(dataset, {2, times});
  };
  io::MemoryDataset repeated("");
  append_repeated(table, {2, 3}, repeated);
  io::Table all = repeated.read_all(table.schema());
  CHECK(all.column<std::uint64_t>("event").back() == 6);
  CHECK(checksum(all, 3) == checksum(table, 1));
  for (int& x : all.column<int>("x")) {
    x ^= 1;
    CHECK(checksum(all, 3) != checksum(table, 1));
    x ^= 1;
  }
  all.resize(8);
  CHECK(checksum(all, 3) != checksum(table, 1));
}

TEST_CASE("The rates of copies add, and the score is the geometric mean of correct workloads", "[score]") {
  const Workload& workload = vertex_workload();
  const Json one = entry_of(workload, {workload.scenario->checksum, workload.checksum, 4, 8, 80, {1, 4, 2, 100, 1}});
  const Json two = joined_entry({one, one});
  CHECK(two.at("events_per_second") == 16);
  CHECK(two.at("median") == 8);
  CHECK(two.at("spread") == 1.5);

  Json entries;
  for (const Workload& any : workloads()) {
    CHECK(score_of(entries).is_null());
    entries[any.name] = two;
  }
  entries["ecal"]["events_per_second"] = 16 << workloads().size();
  CHECK_THAT(score_of(entries).get<double>(), Catch::Matchers::WithinRel(32.0, 1e-12));
  entries["dedx"]["correct"] = false;
  CHECK(score_of(entries).is_null());
}

}  // namespace
}  // namespace kreco::apps
