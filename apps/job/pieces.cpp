#include "kreco/apps/job/pieces.hpp"

#include <algorithm>

#include "kreco/apps/job/dataset_view.hpp"

namespace kreco::apps {
namespace {

class SpanReader : public io::TableReader {
 public:
  SpanReader(std::unique_ptr<io::TableReader> reader, const RowSpan& span, std::string location)
      : reader_(std::move(reader)), left_(span.rows), location_(std::move(location)) {
    reader_->seek(span.start);
  }

  std::size_t read(io::Table& table, std::size_t most) override {
    const std::size_t count = std::min(most, left_);
    try {
      if (count > 0 && reader_->read(table, count) < count) throw InputError(location_ + ": it changed during the run");
    } catch (const RowError& error) {
      // Its row counts from the file's start already, unlike those of the errors that come later in the pipeline.
      throw InputError(error.what());
    }
    left_ -= count;
    return count;
  }

 private:
  std::unique_ptr<io::TableReader> reader_;
  std::size_t left_;
  std::string location_;
};

/// A stage that is not told when its input ends.
class Unfinished : public Stage {
 public:
  explicit Unfinished(Stage& stage) : stage_(stage) {}

  void configure(io::Config& config) override { stage_.configure(config); }
  [[nodiscard]] io::Schema input() const override { return stage_.input(); }
  [[nodiscard]] std::optional<io::Schema> companion() const override { return stage_.companion(); }
  [[nodiscard]] std::vector<io::Schema> outputs() const override { return stage_.outputs(); }
  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    stage_.prepare(conditions, launch);
  }
  void process(io::EventBatch& batch, std::vector<io::Table>& results) override { stage_.process(batch, results); }
  [[nodiscard]] std::size_t items(std::size_t input_rows, const std::vector<io::Table>& results) const override {
    return stage_.items(input_rows, results);
  }
  [[nodiscard]] std::vector<KernelReport> kernels() const override { return stage_.kernels(); }

 private:
  Stage& stage_;
};

Totals operator+(Totals sum, const Totals& more) {
  sum.events += more.events;
  sum.items += more.items;
  sum.batches += more.batches;
  sum.compute_seconds += more.compute_seconds;
  sum.copy_seconds += more.copy_seconds;
  std::ranges::transform(more.output_rows, sum.output_rows, sum.output_rows.begin(), std::plus());
  return sum;
}

}  // namespace

PieceRunner::PieceRunner(const Job& job, Stage& stage, PipelineOptions options)
    : job_(job), stage_(stage), options_(std::move(options)) {
  totals_.output_rows.resize(stage.outputs().size());
}

void PieceRunner::run(const std::vector<Piece>& pieces, io::DatasetWriter& output) {
  Unfinished unfinished(stage_);
  for (const Piece& piece : pieces) {
    run_piece(piece, stage_.needs_all_rows() && &piece != &pieces.back() ? unfinished : stage_, output);
  }
}

void PieceRunner::run_piece(const Piece& piece, Stage& stage, io::DatasetWriter& output) {
  const auto dataset = open_input(job_.inputs[piece.input], stage);
  const std::string leader = stage.input().name;
  const DatasetView view(*dataset, [&](const io::Schema& schema) {
    return std::make_unique<SpanReader>(dataset->open(schema), schema.name == leader ? piece.leader : piece.companion,
                                        dataset->location(schema.name));
  });
  PipelineOptions options = options_;
  options.on_progress = [&](const Totals& done) { options_.on_progress(totals_ + done); };
  try {
    totals_ = totals_ + run_pipeline(stage, view, output, options);
  } catch (const RowError& error) {
    const RowSpan& span = error.table() == dataset->location(leader) ? piece.leader : piece.companion;
    throw error.in(error.table(), span.start.row);
  }
}

}  // namespace kreco::apps
