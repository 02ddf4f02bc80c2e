#include "kreco/apps/job/index.hpp"

#include <algorithm>
#include <map>

#include "kreco/apps/cli/progress.hpp"
#include "kreco/core/io/dataset_view.hpp"
#include "kreco/core/io/events/batch_reader.hpp"
#include "kreco/core/io/events/event_columns.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/pipeline/region.hpp"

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
void add_landmark(io::RowSpan& span, const Trail& trail) {
  const auto later = trail.upper_bound(span.start.row);
  if (later == trail.begin()) return;
  const auto& [row, position] = *std::prev(later);
  span.start = position.after(span.start.row - row);
}

bool may_join(const Piece& piece, const Piece& next) {
  return piece.branch == next.branch && piece.input == next.input;
}

void extend(Piece& piece, const Piece& next) {
  piece.events += next.events;
  for (std::size_t table = 0; table < Piece::most_tables; ++table) piece.spans[table].rows += next.spans[table].rows;
}

/// The least that must be read to count a table's events or rows. It includes a column that the table has.
io::Schema narrowed(const io::Schema& schema, const io::DatasetReader& dataset) {
  io::Schema least{schema.name, {}};
  std::ranges::copy_if(schema.fields, std::back_inserter(least.fields), io::numbers_events);
  if (!least.fields.empty() && dataset.width_of(schema.name, least.fields[0].name) > 0) return least;
  const auto required = std::ranges::find_if(
      schema.fields, [&](const io::Field& field) { return !io::numbers_events(field) && !field.fallback; });
  if (required == schema.fields.end()) return schema;
  least.fields.push_back(*required);
  return least;
}

io::RowSpan rows_of(const io::EventBatch& batch, std::size_t event) {
  return {{batch.first_row + batch.offsets[event]},
          static_cast<std::size_t>(batch.offsets[event + 1] - batch.offsets[event])};
}

class Indexer {
 public:
  Indexer(const Job& job, const Chain& chain, std::size_t branch)
      : job_(job), chain_(chain), branch_(branch), has_events_(chain.has_events(branch)) {}

  std::vector<Piece> run() && {
    for (std::size_t input = 0; input < job_.inputs.size() && (input == 0 || place_ < job_.events.end); ++input) {
      scan(input);
    }
    if (pieces_.empty()) pieces_.push_back({branch_});
    return std::move(pieces_);
  }

 private:
  void scan(std::size_t input) {
    const auto dataset = open_input(job_, input, chain_);
    std::map<std::string, Trail> trails;
    const io::DatasetView view(*dataset, [&](const io::Schema& schema) {
      return std::make_unique<TrailReader>(dataset->open(schema), trails[schema.name]);
    });
    std::vector<io::Schema> schemas = chain_.inputs(branch_);
    std::vector<io::EventBatch> tables;
    tables.reserve(schemas.size());
    for (io::Schema& schema : schemas) tables.emplace_back(schema = narrowed(schema, *dataset));

    io::BatchReader reader(view, schemas, {});
    for (std::vector<io::EventId> events; place_ < job_.events.end && reader.next(events, tables);) {
      stop_if_interrupted();
      add_batch(input, events, tables, dataset->location(schemas[0].name));
      progress_.show("indexing: " + count_of(place_, has_events_ ? "event" : "row"));
    }
    for (auto piece = pieces_.rbegin(); piece != pieces_.rend() && piece->input == input; ++piece) {
      for (std::size_t table = 0; table < schemas.size(); ++table)
        add_landmark(piece->spans[table], trails[schemas[table].name]);
    }
  }

  void add_batch(std::size_t input, const std::vector<io::EventId>& events, const std::vector<io::EventBatch>& tables,
                 const std::string& location) {
    const io::EventBatch& leader = tables[0];
    const std::size_t places = has_events_ ? events.size() : leader.table.rows();
    for (std::size_t event = 0; event < places && place_ < job_.events.end; ++event, ++place_) {
      Piece piece{branch_, input, 1};
      for (std::size_t table = 0; table < tables.size(); ++table) {
        piece.spans.at(table) =
            has_events_ ? rows_of(tables[table], event) : io::RowSpan{{leader.first_row + event}, 1};
      }
      if (has_events_ && job_.inputs.size() > 1) {
        io::require_new_event(seen_, events[event], location, piece.spans[0].start.row);
      }
      if (place_ < job_.events.first) continue;
      add(piece);
      if (pieces_.size() > most_pieces + job_.inputs.size()) coarsen();
    }
  }

  void add(const Piece& piece) {
    if (!pieces_.empty() && may_join(pieces_.back(), piece) && pieces_.back().rows() < grain_) {
      extend(pieces_.back(), piece);
    } else {
      pieces_.push_back(piece);
    }
  }

  void coarsen() {
    grain_ = 2 * std::max(grain_, sum_of(pieces_).rows() / pieces_.size());
    for (const Piece& piece : std::exchange(pieces_, {})) add(piece);
  }

  static constexpr std::size_t most_pieces = 100'000;

  const Job& job_;
  const Chain& chain_;
  std::size_t branch_;
  bool has_events_;
  std::size_t place_ = 0;
  std::size_t grain_ = 1;  ///< a piece with fewer rows takes the next event too
  std::vector<Piece> pieces_;
  io::SeenEvents seen_;
  ProgressLine progress_;
};

}  // namespace

std::vector<Piece> index_events(const Job& job, const Chain& chain) {
  const ProfilingRegion region("read");
  std::vector<Piece> pieces;
  for (std::size_t branch = 0; branch < chain.branches(); ++branch) {
    std::ranges::copy(Indexer(job, chain, branch).run(), std::back_inserter(pieces));
  }
  return pieces;
}

Piece sum_of(const std::vector<Piece>& pieces) {
  Piece sum;
  for (const Piece& piece : pieces) extend(sum, piece);
  return sum;
}

std::vector<Piece> merge_pieces(const std::vector<Piece>& pieces, std::size_t count) {
  const std::size_t total = std::max<std::size_t>(sum_of(pieces).rows(), 1);
  std::vector<Piece> merged;
  std::size_t rows = 0;
  std::size_t last_cut = 0;
  for (const Piece& piece : pieces) {
    const std::size_t cut = (rows + piece.rows() / 2) * count / total;
    if (!merged.empty() && cut == last_cut && may_join(merged.back(), piece)) {
      extend(merged.back(), piece);
    } else {
      merged.push_back(piece);
    }
    rows += piece.rows();
    last_cut = cut;
  }
  return merged;
}

}  // namespace kreco::apps
