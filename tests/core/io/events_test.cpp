#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/events/batch_reader.hpp"
#include "kreco/core/io/events/event_sorter.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Numbered {
  std::array<std::uint8_t, 3> noise{};
  std::uint64_t event = 0;
  int row = 0;

  bool operator==(const Numbered&) const = default;
};

TEST_CASE("Lent rows are copied only if they do not follow each other, and are never written to", "[dataset]") {
  const io::Schema schema{"t", {{"x", io::Type::int32}}};
  const std::vector<int> values{0, 1, 2, 3, 4, 5};
  const auto rows_of = [](const io::Table& table) {
    return std::vector(table.column<int>("x").begin(), table.column<int>("x").end());
  };
  io::Table first(schema);
  for (const int row : {0, 3}) first.extend(3, std::array{io::Loan{reinterpret_cast<const std::byte*>(&values[row])}});
  first.resize(5);
  CHECK(first.column<int>("x").data() == values.data());

  io::Table second(schema);
  second.append_keeping_loans(first, 1, 2);
  second.append_keeping_loans(first, 3, 1);
  CHECK(second.column<int>("x").data() == &values[1]);
  second.append_keeping_loans(first, 0, 1);
  CHECK(rows_of(second) == std::vector{1, 2, 3, 0});

  io::Table copy(schema);
  copy.append(first, 1, 2);
  CHECK(copy.column<int>("x").data() != &values[1]);
  CHECK(rows_of(copy) == std::vector{1, 2});

  first.resize(6);
  first.column<int>("x")[5] = 9;
  CHECK(rows_of(first) == std::vector{0, 1, 2, 3, 4, 9});
  CHECK(values == std::vector{0, 1, 2, 3, 4, 5});
}

TEST_CASE("Sorting by event is stable in any amount of memory, and leaves no file", "[dataset]") {
  const auto records = io::RecordLayout<Numbered>("t")
                           .column("noise", &Numbered::noise)
                           .column("event", &Numbered::event)
                           .column("row", &Numbered::row);
  std::vector<Numbered> rows(GENERATE(0, 1, 1000));
  std::mt19937_64 random(rows.size());
  for (int row = 0; Numbered & numbered : rows)
    numbered = {{1, 2, static_cast<std::uint8_t>(random())}, random() << 59, row++};

  const Sandbox sandbox;
  io::Table sorted(records.schema());
  {
    const std::size_t memory = GENERATE(1, 5'000, 1'000'000);
    io::EventSorter sorter(records.schema(), sandbox / "out", memory);
    sorter.add(records.to_table({rows.begin(), rows.begin() + std::ssize(rows) / 3}));
    sorter.add(records.to_table({rows.begin() + std::ssize(rows) / 3, rows.end()}));
    CHECK(sandbox.contents().empty() == (rows.size() <= 1 || memory == 1'000'000));
    while (sorter.read(sorted, 77) == 77) {
    }
  }
  std::ranges::stable_sort(rows, {}, &Numbered::event);
  CHECK(records.to_records(sorted) == rows);
  CHECK(sandbox.contents().empty());
}

TEST_CASE("Seen events are remembered exactly, run by run", "[dataset]") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    io::SeenEvents seen;
    std::set<std::pair<std::uint64_t, std::uint64_t>> expected;
    for (int step = 0; step < 40; ++step) {
      const std::uint64_t run = random() % 2;
      const std::uint64_t event = step + random() % 8 - (trial % 2 == 0 ? 0 : 20);  // across the wrap-around too
      REQUIRE(seen.insert({event, run}) == expected.emplace(run, event).second);
    }
  }
}

TEST_CASE("A batch goes on to an event for each thread, unless it is large already", "[dataset]") {
  const Sandbox sandbox;
  std::string text = "event\n";
  for (int event = 0; const int rows : {2, 2, 2, 2, 5, 5, 30, 30, 30, 30, 30, 50, 1, 1, 1, 9, 1}) {
    for (int row = 0; row < rows; ++row) text += std::to_string(event) + "\n";
    ++event;
  }
  sandbox.write("data/t.csv", text);
  const auto events_by_batch = [&](std::size_t threads) {
    io::EventBatch batch({"t", {io::event_field()}});
    io::EventReader reader(*io::open_dataset(sandbox / "data"), batch.table.schema(),
                           {.rows = 11, .event_multiple = threads});
    std::vector<int> events;
    while (reader.next(batch)) events.push_back(static_cast<int>(batch.events()));
    return events;
  };
  CHECK(events_by_batch(1) == std::vector{4, 2, 1, 1, 1, 1, 1, 1, 3, 2});
  CHECK(events_by_batch(3) == std::vector{6, 2, 2, 2, 3, 2});
}

TEST_CASE("Blocks from HDF5 hold the batches that CSV gives one by one", "[dataset]") {
  if (!io::hdf5_is_built()) SKIP("this build has no HDF5");
  const std::vector<io::Schema> schemas{{"leader", {io::run_field(), io::event_field(), {"row", io::Type::int32}}},
                                        {"follower", {io::run_field(), io::event_field(), {"row", io::Type::int32}}}};
  const Sandbox sandbox;
  for (const char* name : {"data", "data.h5"}) {
    const auto writer = io::create_dataset(sandbox / name, {"test"});
    std::mt19937 random(1);
    for (int least_rows = 1; const io::Schema& schema : schemas) {
      io::Table rows(schema);
      for (int event = 0, row = 0; event < 60; ++event) {
        rows.resize(least_rows + random() % 3 * (event == 20 ? 1500 : 30));
        std::ranges::fill(rows.column<std::uint64_t>("run"), event % 2);
        std::ranges::fill(rows.column<std::uint64_t>("event"), event / 2);
        for (int& number : rows.column<int>("row")) number = row++;
        writer->append(rows);
      }
      least_rows = 0;
    }
    writer->commit({});
  }

  const io::BatchSize size =
      GENERATE(io::BatchSize{.events = 1, .block_rows = 900}, io::BatchSize{.events = 7, .block_rows = 900},
               io::BatchSize{.rows = 100, .event_multiple = 2, .block_rows = 900});
  const auto read = [&](const char* name) {
    io::BatchReader reader(*io::open_dataset(sandbox / name), schemas, size);
    std::vector<io::EventBatch> block(schemas.begin(), schemas.end());
    std::vector<std::vector<int>> batches;
    int blocks = 0;
    for (std::vector<io::EventId> events; reader.next(events, block); ++blocks) {
      for (std::size_t first = 0; const std::size_t end : reader.batch_ends()) {
        for (const io::EventBatch& table : block) {
          io::EventBatch batch(table.table.schema());
          batch.refer_to(table, first, end);
          REQUIRE(std::cmp_equal(batch.table.rows(), batch.offsets.back()));
          std::vector<int> rows(batch.table.rows());
          std::iota(rows.begin(), rows.end(), batch.first_row);
          CHECK(std::ranges::equal(batch.table.column<int>("row"), rows));
          batches.push_back(batch.offsets);
        }
        first = end;
      }
    }
    return std::pair(batches, blocks);
  };
  const auto [from_csv, csv_blocks] = read("data");
  const auto [from_hdf5, hdf5_blocks] = read("data.h5");
  CHECK(from_hdf5 == from_csv);
  CHECK(std::cmp_equal(schemas.size() * csv_blocks, from_csv.size()));
  CHECK(hdf5_blocks < csv_blocks);
}

TEST_CASE("An event beyond the limit is refused before its end is read", "[dataset]") {
  const Sandbox sandbox;
  std::string text = "event\n1\n1\n1\n";
  for (int row = 0; row < 5000; ++row) text += "2\n";
  sandbox.write("data/t.csv", text + "never read\n");
  io::EventBatch batch({"t", {io::event_field()}});
  io::EventReader reader(*io::open_dataset(sandbox / "data"), batch.table.schema(),
                         {.events = 1, .most_event_rows = 3});
  CHECK(reader.next(batch));
  CHECK_THROWS_WITH(reader.next(batch), ContainsSubstring("row 4, column event: event 2 spans over 3 rows"));
}

TEST_CASE("An event beyond the limit is refused without reading the rows up to the limit", "[dataset]") {
  const Sandbox sandbox;
  std::string rows;
  for (int row = 0; row < 5000; ++row) rows += "2\n";
  sandbox.write("data/t.csv", "event\n" + rows + "never read\n" + rows);
  io::EventBatch batch({"t", {io::event_field()}});
  const auto read_with_limit = [&](std::size_t limit) {
    io::EventReader(*io::open_dataset(sandbox / "data"), batch.table.schema(), {.events = 1, .most_event_rows = limit})
        .next(batch);
  };
  CHECK_THROWS_WITH(read_with_limit(10'000), ContainsSubstring("row 1, column event: event 2 spans over 10,000 rows"));
  CHECK_THROWS_WITH(read_with_limit(10'001), ContainsSubstring("row 5001 (line 5002)"));
}

TEST_CASE("Events up to the limit are read whole, and a fault ahead waits for its turn", "[dataset]") {
  const std::string name = GENERATE("data", "data.h5");
  if (io::is_hdf5(name) && !io::hdf5_is_built()) SKIP("this build has no HDF5");
  const std::vector<int> sizes{3000, 5000, 4000, 999, 4000, 5000};
  const Sandbox sandbox;
  const auto writer = io::create_dataset(sandbox / name, {"test"});
  io::Table written({"t", {io::event_field(), {"size", io::Type::float64}}});
  for (std::uint64_t event = 0; event < sizes.size(); ++event) {
    written.resize(sizes[event]);
    std::ranges::fill(written.column<std::uint64_t>("event"), event);
    std::ranges::fill(written.column<double>("size"), sizes[event]);
    // A look ahead from event 4 falls on this row.
    if (event == 5) written.column<double>("size")[1000] = 0.5;
    writer->append(written);
  }
  writer->commit({});

  io::EventBatch batch({"t", {io::event_field(), {"size", io::Type::int32}}});
  io::EventReader reader(*io::open_dataset(sandbox / name), batch.table.schema(),
                         {.events = 1, .most_event_rows = 5000});
  for (const int size : std::span(sizes).first(5)) {
    REQUIRE(reader.next(batch));
    CHECK(batch.offsets == std::vector{0, size});
    CHECK(std::ranges::count(batch.table.column<int>("size"), size) == size);
  }
  CHECK_THROWS_WITH(reader.next(batch), ContainsSubstring("row 18000") && ContainsSubstring("0.5"));
}

}  // namespace
}  // namespace kreco::testing
