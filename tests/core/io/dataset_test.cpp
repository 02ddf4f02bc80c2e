#include "kreco/core/io/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using io::Type;

std::vector<std::string> dataset_names() {
  return io::hdf5_is_built() ? std::vector<std::string>{"data", "data.h5"} : std::vector<std::string>{"data"};
}

struct Row {
  std::uint64_t event = 0;
  float z = 0;
  std::array<std::uint8_t, 2> gain{};
  int quality = 7;

  bool operator==(const Row&) const = default;
};

io::RecordLayout<Row> layout() {
  return io::RecordLayout<Row>("t")
      .column("event", &Row::event)
      .column("z", &Row::z)
      .column("gain", &Row::gain)
      .optional("quality", &Row::quality);
}

std::vector<Row> read_rows(const io::Path& path) {
  return layout().to_records(io::open_dataset(path)->read_all(layout().schema()));
}

std::vector<Row> read_csv(const std::string& text) {
  const Sandbox sandbox;
  sandbox.write("data/t.csv", text);
  return read_rows(sandbox / "data");
}

/// Random bits in every type, but no NaN, whose payload CSV does not keep.
io::Table random_table(std::size_t rows) {
  io::Schema schema{"t", {}};
  for (int type = 0; type <= static_cast<int>(Type::float64); ++type) {
    schema.fields.push_back({"c" + std::to_string(type), static_cast<Type>(type), 1 + type % 3});
  }
  io::Table table(schema);
  table.resize(rows);
  std::mt19937_64 random(rows);
  for (const io::Field& field : schema.fields) {
    io::with_type(field.type, [&]<class T>(T) {
      for (T& value : table.column<T>(field.name)) {
        const std::uint64_t bits = random();
        std::memcpy(&value, &bits, sizeof value);
        if (std::isnan(value)) value = static_cast<T>(-0.0);
      }
    });
  }
  return table;
}

TEST_CASE("Every value comes back bit for bit, with the metadata", "[dataset]") {
  const Sandbox sandbox;
  const io::Path path = sandbox / GENERATE(from_range(dataset_names()));
  const io::Table table = random_table(GENERATE(0, 1, 20'000));
  const auto writer = io::create_dataset(path, {"test"});
  writer->append(table);
  writer->append(table);
  CHECK(!std::filesystem::exists(path));
  writer->commit({"1.2", "openmp", "fit:\n  rounds: 3"});

  const auto reader = io::open_dataset(path);
  const io::Table twice = reader->read_all(table.schema());
  REQUIRE(twice.rows() == 2 * table.rows());
  for (std::size_t field = 0; field < table.schema().fields.size(); ++field) {
    for (const std::size_t first : {std::size_t{0}, table.rows()}) {
      CHECK(std::equal(table.bytes(field), table.bytes(field, table.rows()), twice.bytes(field, first)));
    }
    CHECK(reader->describe({"t", {}}).fields[field].width == table.schema().fields[field].width);
  }
  const io::Metadata metadata = reader->metadata().value_or(io::Metadata{});
  CHECK(metadata.program_version == "1.2");
  CHECK(metadata.backend == "openmp");
  CHECK(metadata.configuration == "fit:\n  rounds: 3");
}

TEST_CASE("A configuration that is no YAML stays text", "[dataset]") {
  const Sandbox sandbox;
  const io::Path path = sandbox / GENERATE(from_range(dataset_names()));
  const std::string text = GENERATE("a: 1\n` b: 2\n", "a: [\"1", "a: *nothing");
  io::create_dataset(path, {"test"})->commit({"1.2", "openmp", text});
  CHECK(io::open_dataset(path)->metadata().value_or(io::Metadata{}).configuration == text);
}

TEST_CASE("A writer that does not commit leaves everything as it was", "[dataset]") {
  const Sandbox sandbox;
  const io::Path path = sandbox / GENERATE(from_range(dataset_names()));
  const std::vector<Row> rows{{1, 2.5f, {3, 4}, 5}};
  io::create_dataset(path, {"test"})->append(layout().to_table(rows));
  CHECK(sandbox.contents().empty());
  {
    const auto writer = io::create_dataset(path, {"test"});
    writer->append(layout().to_table(rows));
    writer->commit({});
  }
  const auto before = sandbox.contents();
  io::create_dataset(path, {"test"})->append(layout().to_table({{}, {}}));
  CHECK(sandbox.contents() == before);
  CHECK(read_rows(path) == rows);
}

TEST_CASE("A stored value that does not fit the wanted type is refused", "[dataset]") {
  const Sandbox sandbox;
  const io::Path path = sandbox / GENERATE(from_range(dataset_names()));
  io::Table wide({"t", {{"event", Type::float64}, {"z", Type::int64}, {"gain", Type::int32, 2}}});
  wide.resize(2);
  std::ranges::fill(wide.column<double>("event"), 4);
  std::ranges::fill(wide.column<std::int64_t>("z"), -3);
  std::ranges::fill(wide.column<int>("gain"), 255);
  const auto store_and_read = [&] {
    const auto writer = io::create_dataset(path, {"test"});
    writer->append(wide);
    writer->commit({});
    return read_rows(path);
  };
  CHECK(store_and_read() == std::vector<Row>(2, {4, -3, {255, 255}, 7}));
  wide.column<int>("gain")[3] = 256;
  CHECK_THROWS_WITH(store_and_read(), ContainsSubstring("row 2") && ContainsSubstring("column gain_1"));
  wide.column<double>("event")[0] = 0.5;
  CHECK_THROWS_WITH(store_and_read(), ContainsSubstring("row 1") && ContainsSubstring("column event"));
}

TEST_CASE("CSV as people save it gives the clean file's rows", "[dataset]") {
  const std::string text = GENERATE(
      as<std::string>{}, "event,z,gain_0,gain_1\n1,-0.5,2,3\n1,4,0,1\n",
      "\xEF\xBB\xBF"
      "event,z,gain_0,gain_1\r\n1,-0.5,2,3\r\n1,4,0,1",
      "event,z,gain_0,gain_1\r1,-0.5,2,3\r1,4,0,1\r", "sep=;\nEvent;Z;gain_0;gain_1\n1;-0,5;2;3\n;;;\n1;4;0;1\n",
      "label,event,z,gain_0,gain_1\n#1,1,-0.5,2,3\n# old,1,9,9,9\n#2,1,4,0,1\n",
      "# made by savetxt\n#event,z,gain_0,gain_1\n1.000000e+00,-5.0e-01,2e+00,3\n1,4,0,1\n",
      "Tracks, run 7, fill 12, as exported, by hand, once\n2024,5\nevent,z,gain_0,gain_1\n1,-0.5,2,3\n1,4,0,1\n",
      "Tracks, run 7, fill 12, as exported\nevent,z,gain_0,gain_1\n1,-0.5,2,3\n1,4,0,1\n",
      "gain_1\tgain_0\tz\tevent\n3\t2\t-5e-1\t1\n1\t0\t+4\t1\n",
      "Run 7, as exported\n\n# it's \"raw\n,event,z,gain_0,gain_1\n0,1.0,-0.5,2,3\n\n1,1.0,4,False,True\n",
      "\"event\", z ,note,gain_0,gain_1,\n\"1\", -0.5 ,\"a, \"\"b\"\"\nc\",2,3,\n1,4,5\" disk,0,1\n");
  CAPTURE(text);
  CHECK(read_csv(text) == std::vector<Row>{{1, -0.5f, {2, 3}, 7}, {1, 4, {0, 1}, 7}});
}

TEST_CASE("Bad CSV is refused with its place", "[dataset]") {
  const std::string header = "event,z,gain_0,gain_1\n";
  std::string decimal_commas = "event;z;gain_0;gain_1\n";
  for (int row = 0; row < 30; ++row) decimal_commas += "1;2,5;3;4\n";
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {"", "the file is empty"},
      {"event,z,gain_0\n", "t.csv: column gain_1 is missing"},
      {"event,z,z,gain_0,gain_1\n", "column z appears twice"},
      {header + "1,2,3,4\n\n1,2x,3,4\n", "t.csv, row 2 (line 4), column z: '2x' is not a number"},
      {header + "-,cm,-,-\n1,2,3,4\n", "row 1 (line 2), column event"},
      {header + "-1,2,3,4\n", "column event: '-1' is not a whole number from 0"},
      {header + "1e19,2,3,4\n", "column event"},
      {header + "1,1e39,3,4\n", "column z"},
      {header + "1,,3,4\n", "column z: the cell is empty"},
      {header + "#N/A,2,3,4\n", "column event: '#N/A' is not"},
      {"# run 7\n1,2,3,4\n", "there is no header"},
      {"event z gain_0 gain_1\n1 2 3 4\n", "as one column. Put commas"},
      {"EventID,z,gain_0,gain_1\n", "If 'EventID' numbers the events, name it event"},
      {header + "1,2,3,4\n" + header, "row 2 (line 3), column event: the header comes again"},
      {header + "1.23457E+11,2,3,4\n", "'1.23457E+11' may have lost digits"},
      {header + "1.1e+09,2,3,4\n", "'1.1e+09' may have lost digits"},
      {header + "1e+06,2,3,4\n", "'1e+06' may have lost digits"},
      {header + "1.23E+05,2,3,4\n", "'1.23E+05' may have lost digits"},
      {header + "9007199254740993.0,2,3,4\n", "may have lost digits"},
      {header + "1,\"2,5\",3,4\n", "Decimal commas need ;"},
      {header + "1,2,3,4\n1,2", "this row 2. The file seems to be cut short"},
      {decimal_commas + "1;1.250;3;4\n", "column z: '1.250' may have a thousands separator"},
      {"z" + std::string(100'000, ',') + "event\n", "over 100,000 columns"},
      {header + std::string(std::size_t{17} << 20, '1'), "line 2: a line or a quoted cell runs over 16 MiB"},
      {"\x89HDF\r\n", "this is HDF5"},
      {"\x1f\x8b", "compressed with gzip"},
      {header + "1,2,3\n", "the header has 4 cells, and this row 3"},
      {header + "1,2,5,3,4\n", "the header has 4 cells, and this row 5"},
      {header + "1,\"2,3,4\n1,2,3,4\n", "line 2: a quote is never closed"},
      {"event;z;gain_0;gain_1\n1;2.5;3;4\n1;1,250;3;4\n", "row 2 (line 3), column z: '1,250' has a comma"},
      {"event;z;gain_0;gain_1\n1.000;2;3;4\n", "thousands separator"},
      {"\xFF\xFE"
       "e",
       "UTF-16"},
  }));
  CHECK_THROWS_WITH(read_csv(text), ContainsSubstring(message));
}

TEST_CASE("An event number is read in any form that shows all its digits", "[dataset]") {
  const auto [text, event] = GENERATE(table<std::string, std::uint64_t>(
      {{"1096334501.0", 1096334501}, {"1.096334501000000000e+09", 1096334501}, {"1e+05", 100'000}}));
  CHECK(read_csv("event,z,gain_0,gain_1\n" + text + ",0,0,0\n")[0].event == event);
}

TEST_CASE("An empty line in a table of one column does not shift the rows below it", "[dataset]") {
  const auto read_x = [](const std::string& text) {
    const Sandbox sandbox;
    sandbox.write("t.csv", text);
    return io::open_dataset(sandbox / "t.csv")->read_all({"t", {{"x", Type::float32}}}).rows();
  };
  CHECK(read_x("\nx\n1\n#note\n2\n\n \n# end\n") == 2);
  for (const char* text : {"x\n1\n\n3\n", "x\r\n1\r\n \r\n# c\r\n3", "x,\n1,\n,\n3,\n", "x\n1\n\"\"\n"}) {
    CHECK_THROWS_WITH(read_x(text), ContainsSubstring("row 2 (line 3): the cell is empty"));
  }
  CHECK_THROWS_WITH(read_x("x\n1\n#N/A\n3\n"), ContainsSubstring("row 2 (line 3), column x: '#N/A' is not"));
}

TEST_CASE("A position from a pass over the events starts another reader at that row", "[dataset]") {
  static_assert(std::is_trivially_copyable_v<io::TablePosition>);
  const Sandbox sandbox;
  const io::Path path = sandbox / GENERATE(from_range(dataset_names()));
  std::vector<Row> rows(40'000);  // beyond a CSV reader's buffer
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = {row / 7, static_cast<float>(row)};
  const auto writer = io::create_dataset(path, {"test"});
  writer->append(layout().to_table(rows));
  writer->commit({});

  const auto dataset = io::open_dataset(path);
  io::Table events({"t", {io::event_field()}});
  const auto index = dataset->open(events.schema());
  std::vector<io::TablePosition> positions{{}, {.row = 39'999}};
  do {
    positions.insert(positions.end(), {index->position().after(5), index->position()});
  } while (index->read(events, 9'000) > 0);
  CHECK(index->position().row == rows.size());

  const auto reader = dataset->open(layout().schema());
  for (const io::TablePosition& position : positions) {
    const std::size_t first = std::min<std::size_t>(position.row, rows.size());
    const std::span expected = std::span(rows).subspan(first, std::min<std::size_t>(3, rows.size() - first));
    io::Table table(layout().schema());
    reader->seek(position);
    reader->read(table, 3);
    CHECK(std::ranges::equal(layout().to_records(table), expected));
    CHECK(reader->position().row == first + expected.size());
  }
}

TEST_CASE("After a seek, a message names the row and line of the whole file", "[dataset]") {
  const Sandbox sandbox;
  sandbox.write(
      "data/t.csv",
      "\xEF\xBB\xBFTitle\r\nevent,z,gain_0,gain_1,note\r\n1,0,0,0,\"a\r\nb\"\r\n\r\n2,0,0,0,\r\n# c\r\n3,x,0,0,");
  const auto dataset = io::open_dataset(sandbox / "data");
  io::Table events({"t", {io::event_field()}});
  const auto index = dataset->open(events.schema());
  index->read(events, GENERATE(0, 1, 2));
  io::Table table(layout().schema());
  const auto reader = dataset->open(table.schema());
  reader->seek(index->position().after(2 - events.rows()));
  CHECK_THROWS_WITH(reader->read(table, 1), ContainsSubstring("row 3 (line 8), column z"));
}

TEST_CASE("A table without an event column is event 0, even to a reader of that column alone", "[dataset]") {
  const Sandbox sandbox;
  const io::Path path = sandbox / GENERATE(from_range(dataset_names()));
  const std::vector<Row> rows{{0, 1, {2, 3}, 7}, {0, 4, {5, 6}, 7}};
  const auto writer = io::create_dataset(path, {"test"});
  writer->append(io::RecordLayout<Row>("t")
                     .column("z", &Row::z)
                     .column("gain", &Row::gain)
                     .column("event_weight", &Row::z)
                     .to_table(rows));
  writer->commit({});
  CHECK(read_rows(path) == rows);
  CHECK(io::open_dataset(path)->read_all({"t", {io::event_field()}}).rows() == 2);
}

TEST_CASE("A table's file may be named in any case", "[dataset]") {
  const Sandbox sandbox;
  sandbox.write("data/T.CSV", "event,z,gain_0,gain_1\n1,2,3,4\n");
  CHECK(read_rows(sandbox / "data") == std::vector<Row>{{1, 2, {3, 4}, 7}});
}

TEST_CASE("A newer format is refused", "[dataset]") {
  const Sandbox sandbox;
  sandbox.write("data/metadata.yaml", "format_version: 2");
  CHECK_THROWS_WITH(io::open_dataset(sandbox / "data"), ContainsSubstring("format version is 2"));
}

}  // namespace
}  // namespace kreco::testing
