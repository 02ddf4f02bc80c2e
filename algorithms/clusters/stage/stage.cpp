#include "kreco/clusters/stage/stage.hpp"

#include <algorithm>

#include "kreco/clusters/clusterer.hpp"
#include "kreco/clusters/stage/tables.hpp"
#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/event_columns.hpp"
#include "kreco/core/pipeline/transfer.hpp"

namespace kreco::clusters {
namespace {

/// A channel that does not fit becomes one that no conditions have.
void narrow_channels(const Exec& exec, const View<const std::int64_t*>& wide, const View<std::uint32_t*>& narrow) {
  Kokkos::parallel_for(
      "kreco::clusters::narrow_channels", Range(exec, 0, wide.extent_int(0)), KOKKOS_LAMBDA(int row) {
        const auto channel = static_cast<std::uint64_t>(wide(row));
        narrow(row) = channel >> 32 == 0 ? static_cast<std::uint32_t>(channel) : ~std::uint32_t{0};
      });
}

class ClustersStage : public Stage {
 public:
  [[nodiscard]] io::Schema input() const override { return rechits_schema(timing_); }
  [[nodiscard]] std::vector<io::Schema> outputs() const override {
    return {clusters_schema(timing_), fractions_schema()};
  }

  void configure(io::Config& config) override { parameters_ = read_parameters(config); }
  void inspect(const io::DatasetReader& dataset) override { timing_ = timing_of(dataset); }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    const Conditions tables = read_conditions(conditions);
    clusterer_ = io::make_with_conditions<Clusterer>(conditions, parameters_, tables, launch);
  }

  void process(io::EventBatch& batch, std::vector<io::Table>& results) override {
    const Exec exec;
    const Clusters found = run(exec, batch);
    bad_hits_ += found.bad_hits;

    io::Table& clusters = results[0];
    io::Table& fractions = results[1];
    clusters.resize(found.energy.size());
    fractions.resize(found.fractions.fraction.size());
    cluster_offsets_.resize(found.events.size());
    fraction_offsets_.resize(found.fractions.clusters.size());
    download(exec, found.events, std::span(cluster_offsets_));
    download(exec, found.seed_channel, clusters, "seed_channel");
    download(exec, found.topo, clusters, "topo");
    download(exec, found.energy, clusters, "energy");
    download(exec, found.x, clusters, "x");
    download(exec, found.y, clusters, "y");
    download(exec, found.z, clusters, "z");
    download(exec, found.eta, clusters, "eta");
    download(exec, found.phi, clusters, "phi");
    download(exec, found.n_hits, clusters, "n_hits");
    if (timing_ != Timing::none) download(exec, found.time, clusters, "time");
    download(exec, found.fractions.clusters, std::span(fraction_offsets_));
    download(exec, found.fractions.channel, fractions, "channel");
    download(exec, found.fractions.fraction, fractions, "fraction");
    number_rows(batch, clusters, fractions);
  }

  [[nodiscard]] std::vector<KernelReport> kernels() const override { return clusterer_->kernels(); }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    if (bad_hits_ == 0) return {};
    return {"skipped " + std::to_string(bad_hits_) + (bad_hits_ == 1 ? " bad hit" : " bad hits") +
            " (unknown or repeated channel, or impossible energy)"};
  }

 private:
  Clusters run(const Exec& exec, const io::EventBatch& batch) {
    const io::Table& rechits = batch.table;
    const auto channels = rechits.column<std::int64_t>("channel");
    const View<std::uint32_t*> narrow = narrow_channels_.take(exec, channels.size());
    narrow_channels(exec, channel_(exec, rechits, "channel"), narrow);
    RecHits hits{events_(exec, batch.offsets), narrow, energy_(exec, rechits, "energy"), {}, {}};
    if (timing_ != Timing::none) hits.time = time_(exec, rechits, "time");
    if (timing_ == Timing::time_and_error) hits.time_error = time_error_(exec, rechits, "time_error");
    try {
      return clusterer_->run(exec, hits);
    } catch (const BadHitError& error) {
      throw RowError("rechits", error.row, error.column,
                     "in event " + std::to_string(rechits.column<std::uint64_t>("event")[error.row]) + ", channel " +
                         std::to_string(channels[error.row]) + " " + error.fault +
                         ". To drop such hits, set clusters.bad_hits to skip");
    }
  }

  /// Fills both tables' `event` and `cluster`.
  void number_rows(const io::EventBatch& batch, io::Table& clusters, io::Table& fractions) const {
    const std::span<int> numbers = clusters.column<int>("cluster");
    fill_events(batch, cluster_offsets_, clusters);
    fill_places(cluster_offsets_, numbers);

    std::vector<int> first_fractions(cluster_offsets_.size());
    std::ranges::transform(cluster_offsets_, first_fractions.begin(), [&](int row) { return fraction_offsets_[row]; });
    fill_events(batch, first_fractions, fractions);
    const auto owners = fractions.column<int>("cluster").begin();
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      std::fill(owners + fraction_offsets_[row], owners + fraction_offsets_[row + 1], numbers[row]);
    }
  }

  Parameters parameters_;
  Timing timing_ = Timing::time_and_error;
  std::unique_ptr<Clusterer> clusterer_;
  Upload<int> events_{"kreco::clusters::hit_events"};
  Upload<std::int64_t> channel_{"kreco::clusters::hit_channel"};
  Upload<float> energy_{"kreco::clusters::hit_energy"};
  Upload<float> time_{"kreco::clusters::hit_time"};
  Upload<float> time_error_{"kreco::clusters::hit_time_error"};
  Buffer<std::uint32_t> narrow_channels_{"kreco::clusters::narrow_channel"};
  std::vector<int> cluster_offsets_;
  std::vector<int> fraction_offsets_;
  std::size_t bad_hits_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_stage() { return std::make_unique<ClustersStage>(); }

}  // namespace kreco::clusters
