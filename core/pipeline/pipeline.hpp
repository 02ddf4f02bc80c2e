#pragma once

// read -> copy in -> stage, stage, ... -> copy out what is kept -> write

#include <cstdint>
#include <functional>
#include <span>

#include "kreco/core/io/events/event_reader.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/pipeline/chain.hpp"
#include "kreco/core/pipeline/thread_budget.hpp"

namespace kreco {

struct Totals {
  struct App {
    std::size_t items = 0;
    double compute_seconds = 0;
  };

  std::size_t events = 0;  ///< of the first branch
  std::size_t batches = 0;
  std::vector<App> apps{};                 ///< by link
  std::vector<std::size_t> output_rows{};  ///< by kept table
  double compute_seconds = 0;              ///< of the busiest worker, as are the apps'
  double seconds_of_all_workers = 0;
  double copy_seconds = 0;  ///< the part of it that went on copies to and from a device, if those are timed

  [[nodiscard]] std::size_t items() const { return apps.empty() ? 0 : apps[0].items; }
};

/// Whether to read and write on another thread while the stages work.
enum class Overlap : std::uint8_t { never, if_worthwhile, always };

struct PipelineOptions {
  io::BatchSize batch_size{};
  Overlap overlap = Overlap::never;
  bool times_copies = false;                    ///< which on a device costs a fence after each stage
  std::optional<ThreadBudget> thread_budget{};  ///< without one, every batch gets all of a host's threads
  /// More than one are OpenMP threads that each read, compute and write batches by themselves. `overlap` is then
  /// not used, and `thread_budget` limits how many are at work.
  int workers = 1;
  std::function<void(const Totals&)> on_progress = [](const Totals&) {};
  std::function<void(std::span<const io::EventId>)> on_events = [](auto) {
  };  ///< of each batch, before its stages run. Not with workers
};

/// Streams input through a prepared chain, with two blocks of batches in memory for each worker at most. Kokkos must be
/// running.
class Pipeline {
 public:
  Pipeline(const Chain& chain, PipelineOptions options);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// All of one input, to the end. The caller commits the output.
  void run(const io::DatasetReader& input, io::DatasetWriter& output);

  /// One of several pieces of input: a span of each table that the branch reads, or without spans, all rows.
  void stream(std::size_t branch, const io::DatasetReader& input, std::span<const io::RowSpan> spans,
              io::DatasetWriter& output);
  /// Follows the last piece.
  void finish(io::DatasetWriter& output);

  /// Sets the totals to 0, for an input that has nothing to do with the last. The memory is kept.
  void restart();

  /// On a host, those of the latest batch.
  [[nodiscard]] int threads() const;
  /// Of all calls so far.
  [[nodiscard]] const Totals& totals() const;

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace kreco
