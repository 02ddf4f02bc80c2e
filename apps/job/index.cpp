#include "kreco/apps/job/index.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/apps/job/dataset_view.hpp"
#include "kreco/core/io/events/batch_reader.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::apps {
namespace {

/// By row.
using Trail = std::map<std::uint64_t, io::TablePosition>;

/// Notes where each read begins.
class TrailReader : public io::TableReader {
 public:
  TrailReader(std::unique_ptr<io::TableReader> reader, Trail& trail) : reader_(std::move(reader)), trail_(trail) {}

  std::size_t read(io::Table& table, std::size_t most) override {
    trail_.emplace(position().row, position());
    return reader_->read(table, most);
  }

  [[nodiscard]] bool can_seek() const override { return reader_->can_seek(); }
  [[nodiscard]] io::TablePosition position() const override { return reader_->position(); }
  void seek(const io::TablePosition& position) override { reader_->seek(position); }

 private:
  std::unique_ptr<io::TableReader> reader_;
  Trail& trail_;
};

/// Gives a span that knows only its first row the landmark that makes seeking it quick.
void add_landmark(RowSpan& span, const Trail& trail) {
  const auto later = trail.upper_bound(span.start.row);
  if (later == trail.begin()) return;
  const auto& [row, position] = *std::prev(later);
  span.start = position.after(span.start.row - row);
}

void extend(Piece& piece, const Piece& next) {
  piece.events += next.events;
  piece.leader.rows += next.leader.rows;
  piece.companion.rows += next.companion.rows;
}

/// The least that must be read to count a table's events or rows: a column that the table has.
io::Schema narrowed(const io::Schema& schema, const io::DatasetReader& dataset) {
  const io::Field* const event = schema.find("event");
  io::Schema least{schema.name, {}};
  if (event != nullptr) least.fields.push_back(*event);
  if (event != nullptr && dataset.width_of(schema.name, "event") > 0) return least;
  const auto required = std::ranges::find_if(
      schema.fields, [](const io::Field& field) { return field.name != "event" && !field.fallback; });
  if (required == schema.fields.end()) return schema;
  least.fields.push_back(*required);
  return least;
}

RowSpan rows_of(const io::EventBatch& batch, std::size_t event) {
  return {{batch.first_row + batch.offsets[event]},
          static_cast<std::size_t>(batch.offsets[event + 1] - batch.offsets[event])};
}

class Indexer {
 public:
  Indexer(const Job& job, const Stage& stage) : job_(job), stage_(stage), has_events_(has_events(stage)) {}

  std::vector<Piece> run() && {
    for (std::size_t input = 0; input < job_.inputs.size() && (input == 0 || place_ < job_.events.end); ++input) {
      scan(input);
    }
    if (pieces_.empty()) pieces_.emplace_back();
    return std::move(pieces_);
  }

 private:
  void scan(std::size_t input) {
    const auto dataset = open_input(job_.inputs[input], stage_);
    std::map<std::string, Trail> trails;
    const DatasetView view(*dataset, [&](const io::Schema& schema) {
      return std::make_unique<TrailReader>(dataset->open(schema), trails[schema.name]);
    });
    const io::Schema leader = narrowed(stage_.input(), *dataset);
    std::optional<io::Schema> companion = stage_.companion();
    if (companion) companion = narrowed(*companion, *dataset);

    io::BatchReader reader(view, leader, companion, {});
    for (io::EventBatch batch(leader); place_ < job_.events.end && reader.next(batch);) {
      stop_if_interrupted();
      add_batch(input, batch, dataset->location(leader.name));
      progress_.show("indexing: " + count_of(place_, has_events_ ? "event" : "row"));
    }
    for (auto piece = pieces_.rbegin(); piece != pieces_.rend() && piece->input == input; ++piece) {
      add_landmark(piece->leader, trails[leader.name]);
      if (companion) add_landmark(piece->companion, trails[companion->name]);
    }
  }

  void add_batch(std::size_t input, const io::EventBatch& batch, const std::string& location) {
    const std::size_t events = has_events_ ? batch.events() : batch.table.rows();
    for (std::size_t event = 0; event < events && place_ < job_.events.end; ++event, ++place_) {
      if (has_events_ && job_.inputs.size() > 1) refuse_repeat(batch, event, location);
      if (place_ < job_.events.first) continue;
      add({input, 1, has_events_ ? rows_of(batch, event) : RowSpan{{batch.first_row + event}, 1},
           batch.companion ? rows_of(*batch.companion, event) : RowSpan{}});
      if (pieces_.size() > most_pieces + job_.inputs.size()) coarsen();
    }
  }

  void refuse_repeat(const io::EventBatch& batch, std::size_t event, const std::string& location) {
    const std::uint64_t number = batch.table.column<std::uint64_t>("event")[batch.offsets[event]];
    if (seen_.insert(number)) return;
    throw RowError(location, batch.first_row + batch.offsets[event], "event",
                   fmt::format("event {} is in an earlier input too. One output needs distinct numbers{}", number,
                               number == 0 ? ", and a table without this column is event 0" : ""));
  }

  void add(const Piece& piece) {
    if (!pieces_.empty() && pieces_.back().input == piece.input && pieces_.back().leader.rows < grain_) {
      extend(pieces_.back(), piece);
    } else {
      pieces_.push_back(piece);
    }
  }

  void coarsen() {
    grain_ = 2 * std::max(grain_, sum_of(pieces_).leader.rows / pieces_.size());
    for (const Piece& piece : std::exchange(pieces_, {})) add(piece);
  }

  static constexpr std::size_t most_pieces = 100'000;

  const Job& job_;
  const Stage& stage_;
  bool has_events_;
  std::size_t place_ = 0;
  std::size_t grain_ = 1;  ///< a piece with fewer rows takes the next event too
  std::vector<Piece> pieces_;
  io::SeenEvents seen_;
  ProgressLine progress_;
};

}  // namespace

std::vector<Piece> index_events(const Job& job, const Stage& stage) { return Indexer(job, stage).run(); }

Piece sum_of(const std::vector<Piece>& pieces) {
  Piece sum;
  for (const Piece& piece : pieces) extend(sum, piece);
  return sum;
}

std::vector<Piece> merge_pieces(const std::vector<Piece>& pieces, std::size_t count) {
  const std::size_t total = std::max<std::size_t>(sum_of(pieces).leader.rows, 1);
  std::vector<Piece> merged;
  std::size_t rows = 0;
  std::size_t last_share = 0;
  for (const Piece& piece : pieces) {
    const std::size_t share = (rows + piece.leader.rows / 2) * count / total;
    if (!merged.empty() && share == last_share && merged.back().input == piece.input) {
      extend(merged.back(), piece);
    } else {
      merged.push_back(piece);
    }
    rows += piece.leader.rows;
    last_share = share;
  }
  return merged;
}

}  // namespace kreco::apps
