// `mode: tracks`

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/per_worker.hpp"
#include "kreco/core/pipeline/row_tools.hpp"
#include "kreco/dedx/estimator.hpp"
#include "kreco/dedx/stage/modes.hpp"

namespace kreco::dedx {
namespace {

/// The rejected clusters, and those outside the drift volume. For the second, one cluster a track is enough of a
/// sample.
void count_rejected(const Exec& exec, const Clusters& clusters, const EnergyLoss& loss, Tally<2>& tally) {
  constexpr float beyond_drift_length = 300.0f;
  const int* const rejected = loss.n_rejected.data();
  const float* const z = clusters.z.data();
  const int stride = clusters.z.extent_int(0) / std::max(loss.track.extent_int(0), 1);
  tally.add(
      exec, loss.track.size(), KOKKOS_LAMBDA(int track) {
        return Array<int, 2>{rejected[track], one_if(Kokkos::abs(z[track * stride]) > beyond_drift_length)};
      });
}

class TracksStage : public Stage {
 public:
  explicit TracksStage(const Parameters& parameters) : parameters_(parameters) {}

  [[nodiscard]] std::string leading_table() const override { return "clusters"; }

  Plan plan(const Sources& /*sources*/) override {
    return {{clusters_schema()}, {dedx_schema()}, "cluster", "clusters"};
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    const Conditions tables = read_conditions(conditions, parameters_);
    estimators_ =
        PerWorker<Estimator>(io::make_with_conditions<DeviceConditions>(conditions, parameters_, tables), launch);
  }

  void run(const Batch& batch) override {
    const Columns& in = batch.input("clusters");
    Columns& out = batch.output("dedx");
    const auto clusters = in.as<Clusters>("track", "sector", "row", "pad", "q_tot", "q_max", "snp", "tgl", "z",
                                          "rel_time", "sub_threshold");
    const EnergyLoss loss = estimators_[batch].run(batch.exec, clusters, [&](int rows) {
      return out.place<EnergyLoss>(batch.exec, rows, "track", "dedx_tot", "dedx_max", "stack_tot", "stack_max",
                                   "n_clusters", "n_sub_threshold", "n_rejected");
    });
    out.set_offsets(loss.events);
    clusters_ += in.rows();
    count_rejected(batch.exec, clusters, loss, rejected_);
  }

  [[nodiscard]] Summary summary() const override {
    const auto [rejected, far] = rejected_.sums();
    return {estimators_.kernels(),
            {{"rejected", rejected, clusters_, Warn::if_most,
              "clusters are rejected: their pad is dead, a value is not finite, or q_tot, q_max or a correction is not "
              "above 0"},
             {"", far, rejected_.rows(), Warn::if_most,
              "sampled clusters have a z beyond 300 cm. Are the lengths in mm? They must be in cm"}}};
  }

 private:
  Parameters parameters_;
  PerWorker<Estimator> estimators_;
  std::atomic_size_t clusters_ = 0;
  Tally<2> rejected_{"kreco::dedx::count"};
};

}  // namespace

std::unique_ptr<Stage> make_tracks_stage(const Settings& settings) {
  return std::make_unique<TracksStage>(settings.parameters);
}

}  // namespace kreco::dedx
