#pragma once

// Events in memory, and an algorithm that can be timed on them again and again.

#include "kreco/apps/job/job.hpp"
#include "kreco/apps/tuning/memory_dataset.hpp"
#include "kreco/core/pipeline/slot.hpp"

namespace kreco::apps {

struct SampleSize {
  std::size_t rows;    ///< it ends with the event that reaches these
  double seconds = 1;  ///< for simulating. After that, the events so far are repeated under new numbers
};

/// The start of the configuration's input, or simulated events if it names none.
class Sample {
 public:
  Sample(const Algorithm& algorithm, io::Config config, const SampleSize& size);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const io::DatasetReader& source() const { return *source_; }
  [[nodiscard]] const MemoryDataset& tables() const { return tables_; }
  /// A row counts as one in a table without events.
  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }

  [[nodiscard]] std::unique_ptr<Stage> prepared_stage(const LaunchSettings& launch) const;

 private:
  [[nodiscard]] std::unique_ptr<Stage> inspecting_stage() const;
  void take_events(std::size_t rows);

  const Algorithm& algorithm_;
  io::Config config_;
  Job job_;
  std::shared_ptr<const io::DatasetReader> source_;
  std::shared_ptr<const io::DatasetReader> conditions_;
  MemoryDataset tables_{"the sample"};
  std::size_t events_ = 0;
  std::size_t rows_ = 0;
};

/// One choice of launch settings. Where they are not valid, the constructor or the first pass throws a ParameterError.
class Trial {
 public:
  Trial(const Sample& sample, const LaunchSettings& launch);

  /// Processes the sample once, and returns the time that a report calls kernel_seconds.
  double pass(MemoryDataset* output = nullptr);

  /// Of the last pass.
  [[nodiscard]] std::size_t items() const { return items_; }
  [[nodiscard]] std::vector<KernelReport> kernels() const { return stage_->kernels(); }

 private:
  const Sample& sample_;
  io::BatchSize batch_size_;
  std::unique_ptr<Stage> stage_;
  Slot slot_;
  std::size_t items_ = 0;
};

}  // namespace kreco::apps
