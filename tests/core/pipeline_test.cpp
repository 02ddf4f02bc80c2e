#include "kreco/core/pipeline/pipeline.hpp"

#include <algorithm>
#include <random>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Writes each event's number of rows.
class Counter : public Stage {
 public:
  std::vector<std::pair<std::size_t, std::size_t>> batches;  ///< events and rows

  [[nodiscard]] io::Schema input() const override { return {"rows", {io::event_field()}}; }
  [[nodiscard]] std::vector<io::Schema> outputs() const override { return {{"counts", {{"count", io::Type::int32}}}}; }
  void configure(io::Config& /*config*/) override {}
  void prepare(const io::DatasetReader& /*conditions*/, const LaunchSettings& /*launch*/) override {}
  [[nodiscard]] std::vector<KernelReport> kernels() const override { return {}; }

  void process(io::EventBatch& batch, std::vector<io::Table>& results) override {
    constexpr std::uint64_t unlucky = 13;
    const auto events = batch.table.column<std::uint64_t>("event");
    if (const auto row = std::ranges::find(events, unlucky); row != events.end()) {
      throw RowError("rows", row - events.begin(), "event", "unlucky");
    }
    batches.emplace_back(batch.events(), batch.table.rows());
    results[0].resize(batch.events());
    for (std::size_t event = 0; event < batch.events(); ++event) {
      results[0].column<int>("count")[event] = batch.offsets[event + 1] - batch.offsets[event];
    }
  }
};

std::string count_rows(Counter& counter, const std::string& rows, const PipelineOptions& options) {
  const Sandbox sandbox;
  sandbox.write("in/rows.csv", "event\n" + rows);
  const auto output = io::create_dataset(sandbox / "out", {"test"});
  run_pipeline(counter, *io::open_dataset(sandbox / "in"), *output, options);
  output->commit({});
  return sandbox.read("out/counts.csv");
}

TEST_CASE("Batches hold whole events, in order, within their size", "[pipeline]") {
  const Overlap overlap = GENERATE(Overlap::never, Overlap::if_worthwhile, Overlap::always);
  const io::BatchSize size =
      GENERATE(io::BatchSize{1}, io::BatchSize{7}, io::BatchSize{{}, 1}, io::BatchSize{{}, 2000});
  const int events = GENERATE(0, 1, 60);
  std::mt19937 random(events);
  std::string rows;
  std::string expected = "count\n";
  for (int event = 0; event < events; ++event) {
    const auto count = 1 + random() % (event % 10 == 3 ? 5000 : 300);
    for (unsigned row = 0; row < count; ++row) rows += std::to_string(100 + event * 37 % 61) + "\n";
    expected += std::to_string(count) + "\n";
  }
  Counter counter;
  CHECK(count_rows(counter, rows, {size, overlap}) == expected);
  for (const auto& batch : counter.batches) {
    if (!size.events) CHECK((batch.second <= size.rows || batch.first == 1));
    if (size.events && &batch != &counter.batches.back()) CHECK(std::cmp_equal(batch.first, *size.events));
  }
}

TEST_CASE("Errors name the row of the file, in whichever batch they arise", "[pipeline]") {
  const PipelineOptions options{{GENERATE(1, 2, 100)}, GENERATE(Overlap::never, Overlap::always)};
  Counter counter;
  CHECK_THROWS_WITH(count_rows(counter, "1\n1\n2\n3\n13\n4\n", options),
                    ContainsSubstring("rows.csv, row 5, column event: unlucky"));
  CHECK_THROWS_WITH(count_rows(counter, "1\n2\n3\n3\n2\n", options),
                    ContainsSubstring("row 5, column event: event 2 comes back"));
}

/// Takes a table without events, and writes the size of each batch and, at the end, their total.
class RowCounter : public Counter {
 public:
  [[nodiscard]] io::Schema input() const override { return {"rows", {{"value", io::Type::int32, 1, 0}}}; }

  void process(io::EventBatch& batch, std::vector<io::Table>& results) override {
    CHECK(batch.first_row == total_);
    total_ += batch.table.rows();
    write(batch.table.rows(), results[0]);
  }
  void finish(std::vector<io::Table>& results) override { write(total_, results[0]); }

 private:
  static void write(std::size_t count, io::Table& table) {
    table.resize(1);
    table.column<int>("count")[0] = static_cast<int>(count);
  }

  std::size_t total_ = 0;
};

TEST_CASE("A table without events is batched by rows, and a stage may write at the end", "[pipeline]") {
  const PipelineOptions options{GENERATE(io::BatchSize{2}, io::BatchSize{{}, 2}),
                                GENERATE(Overlap::never, Overlap::always)};
  const auto [rows, expected] = GENERATE(table<std::string, std::string>(
      {{"", "count\n0\n"}, {"1\n2\n1\n1\n", "count\n2\n2\n4\n"}, {"1\n2\n1\n", "count\n2\n1\n3\n"}}));
  RowCounter counter;
  CHECK(count_rows(counter, rows, options) == expected);
}

TEST_CASE("Seen events are remembered exactly", "[pipeline]") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    io::SeenEvents seen;
    std::set<std::uint64_t> expected;
    for (int step = 0; step < 30; ++step) {
      const std::uint64_t event = step + random() % 8 - (trial % 2 == 0 ? 0 : 20);  // across the wrap-around too
      REQUIRE(seen.insert(event) == expected.insert(event).second);
    }
  }
}

}  // namespace
}  // namespace kreco::testing
