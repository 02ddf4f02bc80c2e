#include <algorithm>
#include <chrono>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/pipeline/per_worker.hpp"
#include "kreco/core/pipeline/pipeline.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

/// Hands a column on by way of a buffer. A row's value is a pause in milliseconds, so that later batches overtake it.
/// A negative one is refused after that pause.
class Dawdler : public Stage {
 public:
  [[nodiscard]] std::string leading_table() const override { return "pauses"; }
  Plan plan(const Sources& /*sources*/) override {
    const std::vector<io::Field> fields{io::event_field(), {"value", io::Type::int32}};
    return {{{"pauses", fields}}, {{"copies", fields}}, "row", "pauses"};
  }
  void prepare(const io::DatasetReader& /*conditions*/, const LaunchSettings& /*launch*/) override {}
  [[nodiscard]] Summary summary() const override { return {}; }

  void run(const Batch& batch) override {
    const Columns& in = batch.input("pauses");
    std::vector<int>& held = buffers_[batch];
    const auto values = in.as_read()->table.column<int>("value");
    held.assign(values.begin(), values.end());
    for (std::size_t row = 0; row < values.size(); ++row) {
      std::this_thread::sleep_for(std::chrono::milliseconds(std::abs(values[row])));
      if (values[row] < 0) throw RowError("pauses", row, "value", "is negative");
    }
    Columns& out = batch.output("copies");
    out.resize(batch.exec, in.rows());
    out.follow(in);
    const View<int*> copies = out["value"];
    Kokkos::deep_copy(batch.exec, copies, HostView<const int>(held.data(), held.size()));
    batch.exec.fence();
  }

 private:
  PerWorker<std::vector<int>> buffers_{std::size_t{0}};
};

/// As in an app, so that OpenMP's team keeps its size. LLVM's runtime leaks when that changes.
int all_workers() { return std::clamp(Exec().concurrency(), 2, most_workers); }

struct Dawdled {
  std::string text;
  Totals totals;
};

Dawdled dawdle(const std::string& pauses, int workers, std::optional<ThreadBudget> budget = {}) {
  const Sandbox sandbox;
  sandbox.write("in/pauses.csv", pauses);
  std::vector<Chain::Link> links;
  links.push_back({"dawdler", std::make_unique<Dawdler>()});
  Chain chain(std::move(links), {}, false);
  const auto input = io::open_dataset(sandbox / "in");
  chain.plan(*input, *input);
  const auto output = io::create_dataset(sandbox / "out", {"test"});
  Pipeline pipeline(chain, {.batch_size = {1}, .thread_budget = budget, .workers = workers});
  pipeline.run(*input, *output);
  output->commit({});
  return {sandbox.read("out/copies.csv"), pipeline.totals()};
}

TEST_CASE("Workers write in the input's order, however they overtake each other", "[pipeline][workers]") {
  const std::size_t events = GENERATE(0, 1, 2, 70);
  std::string pauses = "event,value\n";
  for (std::size_t event = 0; event < events; ++event) {
    const int pause = event % 33 == 0 ? 20 : static_cast<int>(event % 2);
    for (std::size_t row = 0; row <= event % 3; ++row)
      pauses += std::to_string(event) + "," + std::to_string(pause) + "\n";
  }
  const auto [text, totals] = dawdle(pauses, all_workers());
  CHECK(text == pauses);
  CHECK(totals.events == events);
  CHECK(totals.batches == events);
  CHECK(totals.output_rows == std::vector{totals.items()});
}

TEST_CASE("Workers beyond the budget of threads take no batch", "[pipeline][workers]") {
  std::string pauses = "event,value\n";
  for (int event = 0; event < 20; ++event) pauses += std::to_string(event) + ",1\n";
  const auto [text, totals] = dawdle(pauses, all_workers(), ThreadBudget(1, 1, 0, measure_load()));
  CHECK(text == pauses);
  CHECK(totals.compute_seconds > 0.999 * totals.seconds_of_all_workers);
}

TEST_CASE("Workers report the input's first error, though they meet a later one sooner", "[pipeline][workers]") {
  const int workers = GENERATE(1, all_workers());
  const auto refuses = [&](const std::string& rows, const std::string& message) {
    CHECK_THROWS_WITH(dawdle("event,value\n" + rows, workers), Catch::Matchers::ContainsSubstring(message));
  };
  refuses("1,0\n2,0\n2,-30\n3,-1\n4,0\n", "pauses.csv, row 3, column value: is negative");
  refuses("1,-30\n2,0\n3,0\n2,0\n", "row 1, column value: is negative");
  refuses("1,30\n2,0\n3,0\n2,0\n", "row 4, column event: event 2 comes back");
  refuses("1,-1\n", "row 1, column value: is negative");
}

}  // namespace
}  // namespace kreco::testing
