// What a chain copies and waits for, as Kokkos Tools see it. The `emulate` preset tests a device's side of it.

#include <map>

#include <catch2/catch_test_macros.hpp>

#include "kreco/apps/tuning/sample.hpp"
#include "kreco/core/execution.hpp"

namespace kreco::testing {
namespace {

namespace tools = Kokkos::Tools::Experimental;

struct Traffic {
  std::size_t visits = 0;
  std::size_t bytes = 0;
  std::size_t largest_copy = 0;
  std::size_t fences = 0;  ///< ours, and not those within Kokkos
};

// Callbacks are plain functions, so their state is global.
std::vector<std::string> open_regions;
std::map<std::string, Traffic> traffic_by_region;

Traffic& current_traffic() { return traffic_by_region[open_regions.empty() ? "" : open_regions.back()]; }

std::map<std::string, Traffic> watch(Pipeline& pipeline, const io::DatasetReader& input, io::MemoryDataset& output) {
  traffic_by_region.clear();
  const tools::EventSet before = tools::get_callbacks();
  tools::set_push_region_callback([](const char* name) {
    open_regions.emplace_back(name);
    ++current_traffic().visits;
  });
  tools::set_pop_region_callback([] { open_regions.pop_back(); });
  tools::set_begin_deep_copy_callback([](Kokkos_Profiling_SpaceHandle, const char*, const void*,
                                         Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t bytes) {
    current_traffic().bytes += bytes;
    current_traffic().largest_copy = std::max<std::size_t>(current_traffic().largest_copy, bytes);
  });
  tools::set_begin_fence_callback([](const char* label, std::uint32_t, std::uint64_t*) {
    const std::string_view name = label;
    if (name.starts_with("kreco::pipeline")) ++current_traffic().fences;
  });
  pipeline.run(input, output);
  tools::set_callbacks(before);
  return traffic_by_region;
}

/// The columns that a device holds, and their offsets.
std::size_t device_bytes(const io::Table& table, const Totals& totals) {
  std::size_t bytes = (totals.events + totals.batches) * sizeof(int);
  for (const io::Field& field : table.schema().fields)
    bytes += field.name == "event" ? 0 : table.rows() * field.row_bytes();
  return bytes;
}

TEST_CASE("A host copies nothing, and a device only the input and the kept tables, with one fence", "[pipeline]") {
  io::Config config;
  config.set("chain.apps=[tracks, vertices]");
  config.set("chain.keep=[vertices]");
  const apps::Sample sample(apps::algorithm_named("chain"), config, {.rows = 40'000});
  const Chain chain = sample.prepared_chain({});
  Pipeline pipeline(chain, {.batch_size = {2}});
  io::MemoryDataset output("the output");
  std::map<std::string, Traffic> traffic = watch(pipeline, sample.tables(), output);

  const Totals& totals = pipeline.totals();
  REQUIRE(totals.batches > 1);
  REQUIRE(output.tables() == std::vector<std::string>{"vertices"});
  REQUIRE(output.table("vertices").rows() > 0);
  [[maybe_unused]] const std::size_t input_bytes =
      device_bytes(sample.tables().table("hits"), totals) + device_bytes(sample.tables().table("candidates"), totals);
  CHECK(traffic["kreco::copy_in"].bytes == (takes_device_routes ? input_bytes : 0));
  CHECK(traffic["kreco::copy_in"].fences == (takes_device_routes ? totals.batches : 0));
  CHECK(traffic["kreco::copy_out"].bytes == (takes_device_routes ? device_bytes(output.table("vertices"), totals) : 0));
  CHECK(traffic["kreco::copy_out"].fences == totals.batches);
  for (const char* region : {"kreco::tracks", "kreco::vertices", "kreco::read", "kreco::write", ""}) {
    CAPTURE(region);
    // A library reads back its counts, which are far smaller than a column.
    CHECK(traffic[region].largest_copy <= 256);
    CHECK(traffic[region].fences == 0);
  }
  CHECK(traffic["kreco::read"].visits == totals.batches + 1);
  CHECK(traffic["kreco::write"].visits == totals.batches);
}

}  // namespace
}  // namespace kreco::testing
