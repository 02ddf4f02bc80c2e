#include "kreco/core/pipeline/pipeline.hpp"

#include <algorithm>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/pipeline/batch.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Writes the size of each event, or in a table without events, of each batch and at the end their total.
class Counter : public Stage {
 public:
  using Sizes = std::vector<std::pair<std::size_t, std::size_t>>;  ///< the events and rows of each batch

  Counter(bool has_events, Sizes& batches) : has_events_(has_events), batches_(batches) {}

  [[nodiscard]] std::string leading_table() const override { return "rows"; }
  Plan plan(const Sources& /*sources*/) override {
    const io::Field column = has_events_ ? io::event_field() : io::Field{"value", io::Type::int32, 1, 0};
    return {{{"rows", {column}}}, {counts_}, "row", "rows"};
  }
  void prepare(const io::DatasetReader& /*conditions*/, const LaunchSettings& /*launch*/) override {}
  [[nodiscard]] Summary summary() const override { return {}; }

  void run(const Batch& batch) override {
    const io::EventBatch& read = *batch.input("rows").as_read();
    CHECK(read.first_row == total_);
    total_ += read.table.rows();
    batches_.emplace_back(batch.events.size(), read.table.rows());
    std::vector<int> counts;
    for (std::size_t event = 0; event < batch.events.size(); ++event) {
      if (batch.events[event].event == 13) throw RowError("rows", read.offsets[event], "event", "unlucky");
      counts.push_back(read.offsets[event + 1] - read.offsets[event]);
    }
    if (!has_events_) counts.push_back(static_cast<int>(read.table.rows()));
    Columns& out = batch.output("counts");
    out.resize(batch.exec, counts.size());
    const View<int*> column = out["count"];
    Kokkos::deep_copy(column, HostView<const int>(counts.data(), counts.size()));
  }

  std::vector<io::Table> finish() override {
    std::vector<io::Table> tables;
    if (has_events_) return tables;
    tables.emplace_back(counts_).resize(1);
    tables[0].column<int>("count")[0] = static_cast<int>(total_);
    return tables;
  }

 private:
  io::Schema counts_{"counts", {{"count", io::Type::int32}}};
  bool has_events_;
  Sizes& batches_;
  std::size_t total_ = 0;
};

struct Counted {
  std::string text;
  Counter::Sizes batches;
};

Counted count_rows(const std::string& rows, const PipelineOptions& options, bool has_events = true) {
  const Sandbox sandbox;
  sandbox.write("in/rows.csv", rows);
  Counted counted;
  std::vector<Chain::Link> links;
  links.push_back({"counter", std::make_unique<Counter>(has_events, counted.batches)});
  Chain chain(std::move(links), {}, false);
  const auto input = io::open_dataset(sandbox / "in");
  chain.plan(*input, *input);
  const auto output = io::create_dataset(sandbox / "out", {"test"});
  Pipeline(chain, options).run(*input, *output);
  output->commit({});
  counted.text = sandbox.read("out/counts.csv");
  return counted;
}

TEST_CASE("Batches hold whole events, in order, within their size", "[pipeline]") {
  const Overlap overlap = GENERATE(Overlap::never, Overlap::if_worthwhile, Overlap::always);
  const io::BatchSize size =
      GENERATE(io::BatchSize{1}, io::BatchSize{7}, io::BatchSize{{}, 1}, io::BatchSize{{}, 2000});
  const int events = GENERATE(0, 1, 60);
  std::mt19937 random(events);
  std::string rows = "event\n";
  std::string expected = "count\n";
  for (int event = 0; event < events; ++event) {
    const auto count = 1 + random() % (event % 10 == 3 ? 5000 : 300);
    for (unsigned row = 0; row < count; ++row) rows += std::to_string(100 + event * 37 % 61) + "\n";
    expected += std::to_string(count) + "\n";
  }
  const Counted counter = count_rows(rows, {size, overlap});
  CHECK(counter.text == expected);
  for (const auto& batch : counter.batches) {
    if (!size.events) CHECK((batch.second <= size.rows || batch.first == 1));
    if (size.events && &batch != &counter.batches.back()) CHECK(std::cmp_equal(batch.first, *size.events));
  }
}

TEST_CASE("Errors name the row of the file, in whichever batch they arise", "[pipeline]") {
  const PipelineOptions options{{GENERATE(1, 2, 100)}, GENERATE(Overlap::never, Overlap::always)};
  CHECK_THROWS_WITH(count_rows("event\n1\n1\n2\n3\n13\n4\n", options),
                    ContainsSubstring("rows.csv, row 5, column event: unlucky"));
  CHECK_THROWS_WITH(count_rows("event\n1\n2\n3\n3\n2\n", options),
                    ContainsSubstring("row 5, column event: event 2 comes back"));
}

TEST_CASE("An event is a pair of run and event", "[pipeline]") {
  const PipelineOptions options{{GENERATE(1, 100)}};
  CHECK(count_rows("run,event\n2,1\n2,1\n1,1\n1,2\n2,2\n", options).text == "count\n2\n1\n1\n1\n");
  CHECK_THROWS_WITH(count_rows("run,event\n2,1\n1,1\n2,1\n", options),
                    ContainsSubstring("row 3, column event: event 1 of run 2 comes back"));
}

TEST_CASE("A table without events is batched by rows, and a stage may write at the end", "[pipeline]") {
  const PipelineOptions options{GENERATE(io::BatchSize{2}, io::BatchSize{{}, 2}),
                                GENERATE(Overlap::never, Overlap::always)};
  const auto [rows, expected] = GENERATE(table<std::string, std::string>(
      {{"", "count\n0\n"}, {"1\n2\n1\n1\n", "count\n2\n2\n4\n"}, {"1\n2\n1\n", "count\n2\n1\n3\n"}}));
  CHECK(count_rows("value\n" + rows, options, false).text == expected);
}

TEST_CASE("Threads give way to another program, and come back when it ends", "[pipeline]") {
  CHECK(ThreadBudget(1, 8, 100, {}).threads() == 8);
  CHECK(ThreadBudget(1, 8, 2, {}).threads() == 3);
  CHECK(ThreadBudget(4, 8, 0, {}).threads() == 4);

  // The machine has idle cores that we may not use, and one of our eight is taken for ten seconds.
  Load load{100, 0, 50};
  ThreadBudget budget(1, 8, load.idle_cores, load);
  int crowded_steps = 0;
  for (int step = 0; step < 1400; ++step) {
    const bool is_crowded = step < 1000 && budget.threads() == 8;
    crowded_steps += static_cast<int>(is_crowded);
    load.seconds += 0.01;
    load.seconds_queued += is_crowded ? 0.005 : 0.0001;
    REQUIRE(budget.is_due(load.seconds));
    budget.update(load);
    REQUIRE(budget.threads() >= 7);
  }
  CHECK(crowded_steps < 15);
  CHECK(budget.threads() == 8);
}

}  // namespace
}  // namespace kreco::testing
