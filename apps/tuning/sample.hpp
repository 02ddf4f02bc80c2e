#pragma once

// Events in memory, and an algorithm that can be timed on them again and again.

#include "kreco/apps/job/job.hpp"
#include "kreco/apps/job/pipeline_options.hpp"
#include "kreco/core/io/memory_dataset.hpp"

namespace kreco::apps {

/// Enough to keep the machine busy. On a host they are several batches, so that larger ones can be tried.
std::size_t rows_to_time(const Machine& machine);

class NoOutput : public io::DatasetWriter {
  void append(const io::Table& /*table*/) override {}
  void commit(const io::Metadata& /*metadata*/) override {}
};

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
  [[nodiscard]] const io::MemoryDataset& tables() const { return tables_; }
  /// A row counts as one in a table without events.
  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Under the job's own launch settings.
  [[nodiscard]] const io::BatchSize& batches() const { return batches_; }

  [[nodiscard]] Chain prepared_chain(const LaunchSettings& launch) const;

 private:
  void take_sample(std::size_t rows);
  void take_events(const Chain& chain, std::size_t branch, std::size_t rows);

  const Algorithm& algorithm_;
  io::Config config_;
  Job job_;
  io::IdWidths id_widths_;
  std::shared_ptr<const io::DatasetReader> source_;
  std::shared_ptr<const io::DatasetReader> conditions_;
  io::MemoryDataset tables_{"the sample"};
  std::size_t events_ = 0;
  std::size_t rows_ = 0;
  io::BatchSize batches_;
};

/// One choice of launch settings. Where they are not valid, the constructor or the first pass throws a ParameterError.
class Trial {
 public:
  Trial(const Sample& sample, const LaunchSettings& launch);

  /// Processes the sample once, and returns the time that a report calls kernel_seconds.
  double pass(io::MemoryDataset* output = nullptr);

  /// Of the last pass.
  [[nodiscard]] std::size_t items() const { return items_; }
  [[nodiscard]] const Chain& chain() const { return chain_; }
  [[nodiscard]] std::vector<KernelReport> kernels() const { return chain_.kernels(); }

 private:
  const Sample& sample_;
  Chain chain_;
  Pipeline pipeline_;
  std::size_t items_ = 0;
};

}  // namespace kreco::apps
