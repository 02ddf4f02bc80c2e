// Reading and writing the apps' tables, through the page cache. Items are rows, and bytes are those of the files.

#include <filesystem>
#include <functional>

#include <unistd.h>

#include "kreco/apps/tuning/sample.hpp"
#include "kreco/core/io/events/event_reader.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"

#include "measure.hpp"

namespace kreco::bench {
namespace {

namespace fs = std::filesystem;

/// A folder that goes when its benchmark ends.
struct Folder {
  fs::path path = fs::temp_directory_path() / ("kreco-bench-" + std::to_string(getpid()));

  Folder() = default;
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

void write_dataset(const fs::path& path, const std::vector<io::Table>& parts) {
  fs::remove_all(path);
  const auto writer = io::create_dataset(path, {"bench"});
  for (const io::Table& part : parts) writer->append(part);
  writer->commit({});
}

/// The batches of an app's input table, or of one of its output tables: about 300,000 rows of input.
std::vector<io::Table> batches_of(const std::string& table) {
  const bool is_ecal = table == "digis" || table == "rechits";
  const apps::Sample sample(apps::algorithm_named(is_ecal ? "ecal" : "vertices"), {}, {.rows = 300'000});
  io::MemoryDataset output("the output");
  apps::Trial(sample, {}).pass(&output);
  const io::Table& whole = (output.has(table) ? output : sample.tables()).table(table);
  constexpr std::size_t batch_rows = 32'000;
  std::vector<io::Table> batches;
  for (std::size_t first = 0; first < whole.rows(); first += batch_rows) {
    batches.emplace_back(whole.schema()).append(whole, first, std::min(batch_rows, whole.rows() - first));
  }
  return batches;
}

using Action = std::function<void(const fs::path&, const std::vector<io::Table>&)>;

void measure_files(benchmark::State& state, const std::string& table, const std::string& name, const Action& action) {
  if (io::is_hdf5(name) && !io::hdf5_is_built()) {
    state.SkipWithError("this build has no HDF5");
    return;
  }
  const Folder folder;
  const fs::path path = folder.path / name;
  const std::vector<io::Table> batches = batches_of(table);
  write_dataset(path, batches);
  std::size_t rows = 0;
  for (const io::Table& batch : batches) rows += batch.rows();
  measure(state, rows, [&] { action(path, batches); });
  const auto bytes = fs::file_size(io::is_hdf5(path) ? path : path / (table + ".csv"));
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes));
}

void read(benchmark::State& state, const std::string& table, const std::string& name) {
  measure_files(state, table, name, [](const fs::path& path, const std::vector<io::Table>& batches) {
    const auto dataset = io::open_dataset(path);
    io::EventReader reader(*dataset, batches[0].schema(), {.rows = 32'000});
    for (io::EventBatch batch(batches[0].schema()); reader.next(batch);) benchmark::DoNotOptimize(batch);
  });
}

void write(benchmark::State& state, const std::string& table, const std::string& name) {
  measure_files(state, table, name, write_dataset);
}

BENCHMARK_CAPTURE(read, hdf5_digis, "digis", "data.h5")->Apply(timed);
BENCHMARK_CAPTURE(read, hdf5_tracks, "tracks", "data.h5")->Apply(timed);
BENCHMARK_CAPTURE(read, csv_digis, "digis", "data")->Apply(timed);
BENCHMARK_CAPTURE(read, csv_tracks, "tracks", "data")->Apply(timed);
BENCHMARK_CAPTURE(write, hdf5_rechits, "rechits", "data.h5")->Apply(timed);
BENCHMARK_CAPTURE(write, hdf5_track_vertex, "track_vertex", "data.h5")->Apply(timed);
BENCHMARK_CAPTURE(write, csv_rechits, "rechits", "data")->Apply(timed);
BENCHMARK_CAPTURE(write, csv_track_vertex, "track_vertex", "data")->Apply(timed);

}  // namespace
}  // namespace kreco::bench
