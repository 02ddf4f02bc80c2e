#include "kreco/tracks/stage/stage.hpp"

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/event_columns.hpp"
#include "kreco/core/pipeline/transfer.hpp"
#include "kreco/tracks/fitter.hpp"
#include "kreco/tracks/stage/tables.hpp"

namespace kreco::tracks {
namespace {

template <class Visit>
void for_each_column(Tracks& tracks, const Visit& visit) {
  visit("track", tracks.track);
  visit("n_hits", tracks.n_hits);
  visit("status", tracks.status);
  visit("quality", tracks.quality);
  visit("phi", tracks.phi);
  visit("d0", tracks.d0);
  visit("q_over_pt", tracks.q_over_pt);
  visit("cot_theta", tracks.cot_theta);
  visit("z0", tracks.z0);
  visit("cov", tracks.cov);
  visit("z0_error", tracks.z0_error);
  visit("pt", tracks.pt);
  visit("eta", tracks.eta);
  visit("chi2_ndof", tracks.chi2_ndof);
}

/// Views of the table itself. A copy would add a fifth to the time of a host.
Tracks in_place(io::Table& table, int rows) {
  table.resize(rows);
  Tracks tracks;
  for_each_column(tracks, [&]<class Column>(const char* name, Column& column) {
    column = Column(table.column<typename Column::value_type>(name).data(), rows);
  });
  return tracks;
}

class TracksStage : public Stage {
 public:
  void configure(io::Config& config) override { parameters_ = read_parameters(config); }

  void inspect(const io::DatasetReader& input) override {
    form_ = input.width_of("hits", "cov") > 0 ? ErrorForm::global : ErrorForm::local;
    if (form_ == ErrorForm::local && input.has("hits") && input.width_of("hits", "module") == 0) {
      throw InputError(input.location("hits") +
                       ": the hits need errors: columns cov_0 to cov_5, or module, var_u and var_v");
    }
    has_hits_ = input.has("hits");
  }

  // Every candidate's event has hits, but not the reverse, so the hits lead.
  [[nodiscard]] io::Schema input() const override { return hits_schema(form_); }
  [[nodiscard]] std::optional<io::Schema> companion() const override { return candidates_schema(); }
  [[nodiscard]] std::vector<io::Schema> outputs() const override { return {tracks_schema()}; }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    fitter_ = io::make_with_conditions<Fitter>(conditions, parameters_, read_modules(conditions), launch);
  }

  void process(io::EventBatch& batch, std::vector<io::Table>& results) override {
    const Exec exec;
    const io::Table& links = batch.companion->table;
    io::Table& tracks = results[0];
    const Hits hits = upload_hits(exec, batch);
    const Candidates candidates{link_events_(exec, batch.companion->offsets), link_track_(exec, links, "track"),
                                link_hit_(exec, links, "hit"), link_order_(exec, links, "order")};
    Tracks fitted = takes_device_routes
                        ? fitter_->run(exec, hits, candidates)
                        : fitter_->run(exec, hits, candidates, [&](int rows) { return in_place(tracks, rows); });
    if (takes_device_routes) {
      tracks.resize(fitted.track.size());
      for_each_column(fitted, [&](const char* name, const auto& column) { download(exec, column, tracks, name); });
    }
    offsets_.resize(fitted.events.size());
    download(exec, fitted.events, std::span(offsets_));
    fill_events(batch, offsets_, tracks);
  }

  [[nodiscard]] std::size_t items(std::size_t /*hits*/, const std::vector<io::Table>& results) const override {
    return results[0].rows();
  }

  [[nodiscard]] std::vector<KernelReport> kernels() const override { return fitter_->kernels(); }

 private:
  [[nodiscard]] std::vector<Module> read_modules(const io::DatasetReader& conditions) const {
    if (form_ == ErrorForm::global || !has_hits_) return {};
    if (!conditions.has("modules")) {
      throw InputError(conditions.location("modules") +
                       ": no such table, and hits with var_u and var_v need it. Name its dataset with --conditions");
    }
    return io::read_records(conditions, modules_layout());
  }

  Hits upload_hits(const Exec& exec, const io::EventBatch& batch) {
    const io::Table& table = batch.table;
    Hits hits{events_(exec, batch.offsets), hit_(exec, table, "hit"), x_(exec, table, "x"), y_(exec, table, "y"),
              z_(exec, table, "z")};
    if (form_ == ErrorForm::global) {
      hits.cov = View<const float* [6]>(cov_(exec, table, "cov").data(), table.rows());
    } else {
      hits.module = module_(exec, table, "module");
      hits.var_u = var_u_(exec, table, "var_u");
      hits.var_v = var_v_(exec, table, "var_v");
    }
    return hits;
  }

  Parameters parameters_;
  ErrorForm form_ = ErrorForm::either;
  bool has_hits_ = false;
  std::unique_ptr<Fitter> fitter_;
  Upload<int> events_{"kreco::tracks::hit_events"};
  Upload<int> hit_{"kreco::tracks::hit"};
  Upload<float> x_{"kreco::tracks::x"};
  Upload<float> y_{"kreco::tracks::y"};
  Upload<float> z_{"kreco::tracks::z"};
  Upload<float> cov_{"kreco::tracks::hit_cov"};
  Upload<int> module_{"kreco::tracks::module"};
  Upload<float> var_u_{"kreco::tracks::var_u"};
  Upload<float> var_v_{"kreco::tracks::var_v"};
  Upload<int> link_events_{"kreco::tracks::link_events"};
  Upload<int> link_track_{"kreco::tracks::link_track"};
  Upload<int> link_hit_{"kreco::tracks::link_hit"};
  Upload<int> link_order_{"kreco::tracks::link_order"};
  std::vector<int> offsets_;
};

}  // namespace

std::unique_ptr<Stage> make_stage() { return std::make_unique<TracksStage>(); }

}  // namespace kreco::tracks
