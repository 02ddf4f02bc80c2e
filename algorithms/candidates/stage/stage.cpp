#include "kreco/candidates/stage/stage.hpp"

#include "kreco/candidates/finder.hpp"
#include "kreco/candidates/stage/tables.hpp"
#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/per_worker.hpp"

namespace kreco::candidates {
namespace {

/// The sizes that kreco-pixels hands on in a chain are whole numbers.
View<const float*> as_floats(const Exec& exec, const Column& column, Buffer<float>& buffer) {
  if (!column.holds<int>()) return column;
  const View<const int*> integers = column;
  const View<float*> floats = buffer.take(exec, integers.size());
  Kokkos::parallel_for(
      "kreco::candidates::convert_sizes", Range(exec, 0, integers.extent_int(0)),
      KOKKOS_LAMBDA(int row) { floats(row) = static_cast<float>(integers(row)); });
  return floats;
}

class CandidatesStage : public Stage {
 public:
  explicit CandidatesStage(const Parameters& parameters) : parameters_(parameters) {}

  [[nodiscard]] std::string leading_table() const override { return "hits"; }

  Plan plan(const Sources& sources) override {
    io::Schema read = hits_schema();
    for (const char* column : {"var_u", "var_v", "cov", "size_v"}) {
      if (!io::has_optional_column(sources.tables, hits_schema(), column)) drop(read, column);
    }
    io::Schema copied = read;
    drop(copied, "size_v");
    return {{read}, {links_schema(), copied, skipped_events_schema()}, "hit", ""};
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    finders_ = PerWorker<Finder>(
        io::make_with_conditions<DeviceConditions>(conditions, parameters_, read_conditions(conditions)), launch);
  }

  void run(const Batch& batch) override {
    const Columns& in = batch.input("hits");
    Columns& links = batch.output("candidates");
    Columns& used = batch.output("hits");
    Columns& skipped = batch.output("skipped_events");
    auto hits = in.as<Hits>("hit", "x", "y", "z", "module");
    hits.size_v = as_floats(batch.exec, in.if_given("size_v"), sizes_[batch]);
    hits.var_u = in.if_given("var_u");
    hits.var_v = in.if_given("var_v");
    hits.cov = in.if_given("cov");
    const auto place = [&](int link_rows, int hit_rows) {
      return Candidates{
          links.place<Links>(batch.exec, link_rows, "track", "hit", "order", "shared"),
          used.place<UsedHits>(batch.exec, hit_rows, "hit", "x", "y", "z", "module", "var_u", "var_v", "cov")};
    };
    try {
      const Candidates found = finders_[batch].run(batch.exec, hits, place);
      links.set_offsets(found.links.events);
      used.set_offsets(found.hits.events);
      skipped.resize(batch.exec, found.skipped_events);
      skipped.set_offsets(found.skipped);
      skipped_events_ += found.skipped_events;
      unusable_hits_ += found.unusable_hits;
    } catch (const OverLimitError& error) {
      throw InputError(batch.events[error.place].text() + " " + error.complaint);
    }
    events_ += batch.events.size();
    hits_ += in.rows();
    hits_in_no_candidate_ += in.rows() - used.rows();
  }

  [[nodiscard]] Summary summary() const override {
    const bool found_nothing = hits_in_no_candidate_ == hits_ && skipped_events_ == 0;
    return {
        finders_.kernels(),
        {{"", found_nothing ? hits_.load() : 0, hits_, Warn::if_any,
          "hits are in no candidate. Check candidates.beam_spot and the table layer_pairs, and that lengths are in cm"},
         {"unusable_hits", unusable_hits_, hits_, Warn::if_any,
          "hits are unusable: their module's layer is not in the table layers, or x, y or z is not finite, beyond "
          "1000 cm or on the beam line"},
         {"skipped_events", skipped_events_, events_, Warn::if_any,
          "events are over candidates.combinations_max, and have no candidates. The table skipped_events lists them"}}};
  }

 private:
  static void drop(io::Schema& schema, const std::string& column) {
    std::erase_if(schema.fields, [&](const io::Field& field) { return field.name == column; });
  }

  Parameters parameters_;
  PerWorker<Finder> finders_;
  PerWorker<Buffer<float>> sizes_{"kreco::candidates::sizes"};
  std::atomic_size_t events_ = 0;
  std::atomic_size_t skipped_events_ = 0;
  std::atomic_size_t hits_ = 0;
  std::atomic_size_t unusable_hits_ = 0;
  std::atomic_size_t hits_in_no_candidate_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_stage(io::Config& config) {
  return std::make_unique<CandidatesStage>(read_section(config).parameters);
}

std::vector<io::Schema> known_tables() {
  return {hits_schema(), links_schema(), skipped_events_schema(), layers_layout().schema(),
          layer_pairs_layout().schema()};
}

}  // namespace kreco::candidates
