#include "kreco/clusters/stage/stage.hpp"

#include <algorithm>
#include <cmath>

#include "kreco/clusters/clusterer.hpp"
#include "kreco/clusters/stage/tables.hpp"
#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/per_worker.hpp"
#include "kreco/core/pipeline/row_tools.hpp"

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

/// Gives each fraction its cluster's number, and finds where each event begins among them.
void number_fractions(const Exec& exec, const Clusters& found, const View<const int*>& cluster_numbers,
                      const View<int*>& numbers, const View<int*>& events) {
  const Offsets clusters = found.events;
  const Offsets fractions = found.fractions.clusters;
  const int cluster_count = cluster_numbers.extent_int(0);
  const int offset_count = events.extent_int(0);
  Kokkos::parallel_for(
      "kreco::clusters::number", Range(exec, 0, std::max(cluster_count, offset_count)), KOKKOS_LAMBDA(int k) {
        if (k < offset_count) events(k) = fractions(clusters(k));
        if (k >= cluster_count) return;
        const int number = cluster_numbers(k);
        const int end = fractions(k + 1);
        for (int row = fractions(k); row < end; ++row) numbers(row) = number;
      });
}

/// Farther than CMS's most forward calorimeter, and nearer than its ECAL would be in mm.
bool is_far(const Channel& channel) { return std::hypot(channel.x, channel.y, channel.z) > 1280.0f; }

class ClustersStage : public Stage {
 public:
  explicit ClustersStage(Parameters parameters) : parameters_(std::move(parameters)) {}

  [[nodiscard]] std::string leading_table() const override { return "rechits"; }

  Plan plan(const Sources& sources) override {
    timing_ = timing_of(sources.tables);
    return {{rechits_schema(timing_)}, {clusters_schema(timing_), fractions_schema()}, "hit", "rechits"};
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    const Conditions tables = read_conditions(conditions);
    clusterers_ =
        PerWorker<Clusterer>(io::make_with_conditions<DeviceConditions>(conditions, parameters_, tables), launch);
    channels_ = tables.channels.size();
    far_channels_ = std::ranges::count_if(tables.channels, is_far);
  }

  void run(const Batch& batch) override {
    const Columns& in = batch.input("rechits");
    Columns& out = batch.output("clusters");
    Columns& fractions = batch.output("fractions");
    const RecHits hits{in.offsets(), channels_of(batch, in), in["energy"], in.if_given("time"),
                       in.if_given("time_error")};
    const auto place = [&](int rows, int fraction_rows) {
      auto clusters = out.place<Clusters>(batch.exec, rows, "seed_channel", "topo", "energy", "x", "y", "z", "eta",
                                          "phi", "n_hits", "time");
      clusters.fractions = fractions.place<Fractions>(batch.exec, fraction_rows, "channel", "fraction");
      return clusters;
    };
    try {
      const Clusters found = clusterers_[batch].run(batch.exec, hits, place);
      const View<int*> fraction_events = fraction_events_[batch].take(batch.exec, found.events.size());
      number_rows(batch.exec, "kreco::clusters::number", found.events, out["cluster"]);
      number_fractions(batch.exec, found, out["cluster"], fractions["cluster"], fraction_events);
      out.set_offsets(found.events);
      fractions.set_offsets(fraction_events);
      hits_ += in.rows();
      bad_hits_ += found.bad_hits;
    } catch (const BadHitError& error) {
      const std::int64_t channel = in.as_read() != nullptr
                                       ? in.as_read()->table.column<std::int64_t>("channel")[error.row]
                                       : read_back(batch.exec, hits.channel.data() + error.row);
      throw batch.error_at(in, error.row, error.column,
                           "channel " + std::to_string(channel) + " " + error.fault +
                               ". To drop such hits, set clusters.bad_hits to skip");
    }
  }

  [[nodiscard]] Summary summary() const override {
    return {clusterers_.kernels(),
            {{"bad_hits", bad_hits_, hits_, Warn::if_any,
              "hits are skipped, for an unknown or repeated channel or an impossible energy"},
             {"", far_channels_, channels_, Warn::if_most,
              "channels have an x, y and z beyond 1280 cm. Are the lengths in mm? They must be in cm"}}};
  }

 private:
  /// A file's channels are wide, and the multifit's are not.
  View<const std::uint32_t*> channels_of(const Batch& batch, const Columns& rechits) {
    if (rechits["channel"].holds<std::uint32_t>()) return rechits["channel"];
    const View<std::uint32_t*> narrow = narrow_channels_[batch].take(batch.exec, rechits.rows());
    narrow_channels(batch.exec, rechits["channel"], narrow);
    return narrow;
  }

  Parameters parameters_;
  Timing timing_ = Timing::none;
  PerWorker<Clusterer> clusterers_;
  PerWorker<Buffer<std::uint32_t>> narrow_channels_{"kreco::clusters::narrow_channel"};
  PerWorker<Buffer<int>> fraction_events_{"kreco::clusters::fraction_events"};
  std::size_t channels_ = 0;
  std::size_t far_channels_ = 0;
  std::atomic_size_t hits_ = 0;
  std::atomic_size_t bad_hits_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_stage(io::Config& config) {
  return std::make_unique<ClustersStage>(read_parameters(config));
}

std::vector<io::Schema> known_tables() {
  return {rechits_schema(Timing::time_and_error), clusters_schema(Timing::time_and_error), fractions_schema()};
}

}  // namespace kreco::clusters
