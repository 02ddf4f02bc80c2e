// Files that h5py wrote; tests/data/h5py/make.py says how.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "kreco/core/errors.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/core/io/same_bits.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Sample {
  std::uint64_t event = 0;
  float z = 0;
  std::array<std::uint8_t, 2> gain{};
  int good = 0;

  bool operator==(const Sample&) const = default;
};

/// In steps that do not match the chunks.
std::vector<Sample> read_samples(const io::Path& file, const std::string& name) {
  const auto records = io::RecordLayout<Sample>(name)
                           .column("event", &Sample::event)
                           .column("z", &Sample::z)
                           .column("gain", &Sample::gain)
                           .column("good", &Sample::good);
  io::Table table(records.schema());
  const auto reader = io::open_dataset(file)->open(records.schema());
  while (reader->read(table, 30) == 30) {
  }
  return records.to_records(table);
}

TEST_CASE("Every way in which h5py stores a table gives the same rows", "[dataset]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/h5py", "h5py");
  std::vector<Sample> expected(100);
  for (unsigned row = 0; row < expected.size(); ++row) {
    expected[row] = {row / 10,
                     static_cast<float>(row % 7) / 4,
                     {static_cast<std::uint8_t>(row % 3), static_cast<std::uint8_t>(row % 5)},
                     static_cast<int>(row % 2)};
  }
  for (const char* name : {"narrow", "big_endian", "floats", "gzip", "lzf", "compound", "compound_lzf", "data_frame"}) {
    CAPTURE(name);
    CHECK(read_samples(sandbox / "h5py/tables.h5", name) == expected);
    CHECK(io::open_dataset(sandbox / "h5py/tables.h5")->width_of(name, "gain") == 2);
  }
  const auto dataset = io::open_dataset(sandbox / "h5py/tables.h5", {.dropped = {"label"}});
  CHECK(dataset->describe({"compound", {}}).fields.size() == 4);
}

TEST_CASE("Bad HDF5 is refused with its cause", "[dataset]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/h5py", "h5py");
  const auto refusal = [&](const std::string& file, const std::string& table, const std::string& message) {
    CHECK_THROWS_WITH(read_samples(sandbox / file, table), ContainsSubstring(message));
  };
  refusal("h5py/tables.h5", "negative", "tables.h5:/negative, row 42, column Event: -1 is not a whole number from 0");
  refusal("h5py/tables.h5", "vast", "row 42, column z: 1e+400 is not a number that fits 32 bits");
  refusal("h5py/tables.h5", "matrix", "or a 1-D dataset with named fields");
  refusal("h5py/tables.h5", "words", "column event: it holds neither integers nor floats");
  refusal("h5py/version_2.h5", "t", "its format version is 2, and this kreco reads up to 1");
  const std::string whole = sandbox.read("h5py/tables.h5");
  sandbox.write("cut.h5", whole.substr(0, whole.size() / 2));
  refusal("cut.h5", "gzip", "cut.h5: cannot be read as HDF5: truncated file");
  sandbox.write("text.h5", "event,z\n");
  refusal("text.h5", "t", "file signature not found");
}

TEST_CASE("HDF5 that would give made-up or merged values is refused", "[dataset]") {
  using io::Type;
  const Sandbox sandbox;
  sandbox.bring("tests/data/h5py", "h5py");
  const auto dataset = io::open_dataset(sandbox / "h5py/hazards.h5");
  const auto refusal = [&](const io::Schema& schema, const std::string& message) {
    CHECK_THROWS_WITH(dataset->read_all(schema), ContainsSubstring(message));
  };
  for (const auto& [table, value] :
       {std::pair("half", "2048"), {"single", "16777216"}, {"double", "9007199254740992"}}) {
    const std::string message = std::string("row 2, column event: ") + value + " may have lost digits";
    refusal({table, {io::event_field()}}, message);
    refusal(dataset->describe({table, {}}), message);  // as convert and compare read it
  }
  refusal({"entries", {{"gain", Type::uint8, 2}}}, "column gain: it has 3 entries in a row, and must have 2");

  const io::Field z{"z", Type::float64};
  CHECK(std::ranges::equal(dataset->read_all({"whole", {z}}).column<double>("z"), std::array{1, 2, 1, 2}));
  refusal({"lost_file", {z}}, "column z: it is virtual, and its source 'sources/z' in 'moved.h5' is missing");
  refusal({"nested", {z}}, "in 'moved.h5' is missing");
  refusal({"lost_dataset", {z}}, "'sources/gone' in '.' is missing");
  refusal({"shrunk", {z}}, "is too short");
  refusal({"unmapped", {z}}, "2 of its values have no source");
  refusal({"frame", {z}}, "pandas's to_hdf wrote this");

  for (const char* table : {"labelled_records", "labelled_group"}) {
    const io::Schema schema{table, {io::event_field(), {"track", Type::int32}}, {"track"}};
    CHECK_THROWS_WITH(io::require_single_event(*dataset, schema), ContainsSubstring("differ in 'file'"));
  }
}

TEST_CASE("A file that a writer has locked is said to be locked", "[dataset]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/h5py", "h5py");
  const io::Path path = sandbox / "h5py/tables.h5";
  const int writer = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  REQUIRE(flock(writer, LOCK_EX) == 0);
  CHECK_THROWS_WITH(io::open_dataset(path), ContainsSubstring("the file is locked"));
  close(writer);
  CHECK(io::open_dataset(path)->has("gzip"));
}

std::string little_endian(std::uint64_t number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }

TEST_CASE("Sizes that only damage gives are refused", "[dataset]") {
  using namespace std::string_literals;
  const Sandbox sandbox;
  const auto [from, to] = GENERATE(table<std::string, std::string>(
      {{little_endian(100) + little_endian(100), little_endian(1ULL << 50) + little_endian(100)},
       {"\x11\x20\x1f\0\4\0\0\0"s, "\x11\x20\x1f\0\4\0\0\x70"s},
       {"good\0\0\0\0\x0e\0\0\0"s, "good\0\0\0\0\x0e\0\0\x70"s}}));
  sandbox.bring("tests/data/h5py", "h5py");
  CHECK(read_samples(sandbox / "h5py/unchecked.h5", "t").size() == 100);
  sandbox.edit("h5py/unchecked.h5", from, to);
#ifdef __SANITIZE_ADDRESS__
  const __lsan::ScopedDisabler leaks_unchecked;  // HDF5 1.10 leaks a type that it fails to decode
#endif
  CHECK_THROWS_AS(read_samples(sandbox / "h5py/unchecked.h5", "t"), InputError);
}

/// More than a chunk of each column, in pieces of so many rows.
io::Table write_long_table(const io::Path& file, std::size_t piece_rows) {
  constexpr std::size_t rows = 70'001;
  io::Table whole({"t", {io::event_field(), {"z", io::Type::float32}, {"wide", io::Type::uint16, 11}}});
  whole.resize(rows);
  for (std::size_t field = 0; field < 3; ++field) {
    for (unsigned place = 0; std::byte & byte : std::span(whole.bytes(field), whole.bytes(field, rows))) {
      byte = static_cast<std::byte>(place++ % 61);
    }
  }
  const auto writer = io::create_dataset(file, {"test"});
  io::Table piece(whole.schema());
  for (std::size_t first = 0; first < rows; first += piece_rows) {
    piece.refer_to(whole, first, std::min(piece_rows, rows - first));
    writer->append(piece);
  }
  writer->commit({"1", "host", "text"});
  return whole;
}

TEST_CASE("Columns of several chunks are written whole, however their rows arrive", "[dataset]") {
  const Sandbox sandbox;
  // The second replaces the first, which it does only if the checksum holds.
  for (const std::size_t piece_rows : {999, 100'000, 40'000}) {
    const io::Table whole = write_long_table(sandbox / "t.h5", piece_rows);
    CHECK(io::same_bits(io::open_dataset(sandbox / "t.h5")->read_all(whole.schema()), whole));
  }
}

TEST_CASE("Damage to the structure of our own file is an error", "[dataset]") {
#ifdef __SANITIZE_ADDRESS__
  // HDF5 1.10 leaks what it fails to decode, in blocks that it may have kept from writing the file.
  const __lsan::ScopedDisabler leaks_unchecked;
#endif
  const Sandbox sandbox;
  const io::Schema schema = write_long_table(sandbox / "t.h5", 100'000).schema();
  const std::string sound = sandbox.read("t.h5");
  const auto damaged = [&](const std::string& landmark, std::size_t offset, char value) {
    std::string bytes = sound;
    bytes.at(bytes.find(landmark) + offset) = value;
    sandbox.write("bad.h5", bytes);
    return io::open_dataset(sandbox / "bad.h5");
  };
  // The number of chunks in a column's index, and a column's number of rows.
  CHECK_THROWS_WITH(damaged("TREE\1", 6, 1)->read_all(schema), ContainsSubstring("rows are not in the file"));
  CHECK_THROWS_WITH(damaged(little_endian(70'001), 0, 0)->read_all(schema), ContainsSubstring("checksum"));
  // The number of the first text in the heap, and its size.
  CHECK_THROWS_WITH(damaged("GCOL", 16, 0)->metadata(), ContainsSubstring("it is corrupt: attribute"));
  CHECK_THROWS_WITH(damaged("GCOL", 29, 1)->metadata(), ContainsSubstring("it is corrupt: attribute"));
}

TEST_CASE("A file with damaged texts is named, and nothing is left behind", "[dataset]") {
  const Sandbox sandbox;
  sandbox.bring("tests/data/version_1", "v1");
  std::string bytes = sandbox.read("v1/input.h5");
  // The first object in the heap of texts: its number, and then its size.
  const std::size_t object = bytes.find("GCOL") + 16;
  bytes.replace(object, 16, GENERATE(std::string(16, '\0'), little_endian(1) + little_endian(1ULL << 40)));
  sandbox.write("bad.h5", bytes);
  for (const std::string output : {"out", "out.h5"}) {
    sandbox.refuse("kreco convert bad.h5 " + output, "kreco: bad.h5: ");
  }
  // An app has no use for the texts.
  sandbox.succeed("kreco-vertices --input bad.h5 --output out");
}

}  // namespace
}  // namespace kreco::testing
