// `mode: tracks`

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/event_columns.hpp"
#include "kreco/core/pipeline/transfer.hpp"
#include "kreco/dedx/estimator.hpp"
#include "kreco/dedx/stage/modes.hpp"

namespace kreco::dedx {
namespace {

class TracksStage : public ModeStage {
 public:
  explicit TracksStage(const Parameters& parameters) : parameters_(parameters) {}

  [[nodiscard]] io::Schema input() const override { return clusters_schema(); }
  [[nodiscard]] std::vector<io::Schema> outputs() const override { return {dedx_schema()}; }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    const Conditions tables = read_conditions(conditions, parameters_);
    estimator_ = io::make_with_conditions<Estimator>(conditions, parameters_, tables, launch);
  }

  void process(io::EventBatch& batch, std::vector<io::Table>& results) override {
    const Exec exec;
    const io::Table& in = batch.table;
    const EnergyLoss loss = estimator_->run(
        exec, {events_(exec, batch.offsets), track_(exec, in, "track"), sector_(exec, in, "sector"),
               row_(exec, in, "row"), pad_(exec, in, "pad"), q_tot_(exec, in, "q_tot"), q_max_(exec, in, "q_max"),
               snp_(exec, in, "snp"), tgl_(exec, in, "tgl"), z_(exec, in, "z"), rel_time_(exec, in, "rel_time"),
               sub_threshold_(exec, in, "sub_threshold")});

    io::Table& out = results[0];
    out.resize(loss.track.size());
    first_tracks_.resize(batch.offsets.size());
    download(exec, loss.events, std::span(first_tracks_));
    download(exec, loss.track, out, "track");
    download(exec, loss.dedx_tot, out, "dedx_tot");
    download(exec, loss.dedx_max, out, "dedx_max");
    download(exec, loss.stack_tot, out, "stack_tot");
    download(exec, loss.stack_max, out, "stack_max");
    download(exec, loss.n_clusters, out, "n_clusters");
    download(exec, loss.n_sub_threshold, out, "n_sub_threshold");
    download(exec, loss.n_rejected, out, "n_rejected");
    fill_events(batch, first_tracks_, out);
  }

  [[nodiscard]] std::vector<KernelReport> kernels() const override { return estimator_->kernels(); }

 private:
  Parameters parameters_;
  std::unique_ptr<Estimator> estimator_;
  Upload<int> events_{"kreco::dedx::cluster_events"};
  Upload<std::uint32_t> track_{"kreco::dedx::cluster_track"};
  Upload<int> sector_{"kreco::dedx::sector"};
  Upload<int> row_{"kreco::dedx::row"};
  Upload<float> pad_{"kreco::dedx::pad"};
  Upload<float> q_tot_{"kreco::dedx::q_tot"};
  Upload<float> q_max_{"kreco::dedx::q_max"};
  Upload<float> snp_{"kreco::dedx::snp"};
  Upload<float> tgl_{"kreco::dedx::tgl"};
  Upload<float> z_{"kreco::dedx::z"};
  Upload<float> rel_time_{"kreco::dedx::rel_time"};
  Upload<int> sub_threshold_{"kreco::dedx::sub_threshold"};
  std::vector<int> first_tracks_;
};

}  // namespace

std::unique_ptr<Stage> make_tracks_stage(const Settings& settings) {
  return std::make_unique<TracksStage>(settings.parameters);
}

}  // namespace kreco::dedx
