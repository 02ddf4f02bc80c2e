#pragma once

#include <cstdint>
#include <functional>

#include "kreco/core/io/output/dataset_writer.hpp"
#include "kreco/core/pipeline/stage.hpp"

namespace kreco {

struct Totals {
  std::size_t events = 0;
  std::size_t items = 0;
  std::size_t batches = 0;
  std::vector<std::size_t> output_rows;  ///< by output table
  double compute_seconds = 0;
  double copy_seconds = 0;  ///< the part of it that went on copies to and from a device
};

/// Whether to read and write on another thread while the stage works.
enum class Overlap : std::uint8_t { never, if_worthwhile, always };

struct PipelineOptions {
  io::BatchSize batch_size{};
  Overlap overlap = Overlap::never;
  std::function<void(const Totals&)> on_progress = [](const Totals&) {};
  /// Keeps the tables in pinned memory, and sends a batch to the device as soon as it is read. Kokkos must be running.
  bool sends_ahead = false;
};

/// Streams the input through a prepared stage, with two batches in memory at most. The caller commits the output.
Totals run_pipeline(Stage& stage, const io::DatasetReader& input, io::DatasetWriter& output,
                    const PipelineOptions& options);

}  // namespace kreco
