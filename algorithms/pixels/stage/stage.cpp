#include "kreco/pixels/stage/stage.hpp"

#include <algorithm>
#include <cmath>

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/per_worker.hpp"
#include "kreco/pixels/finder.hpp"
#include "kreco/pixels/stage/tables.hpp"

namespace kreco::pixels {
namespace {

/// No sensor is 1 mm thick or has pixels of 10 cm, and no hit's error is ten pixels.
bool has_huge_length(const Sensor& sensor) {
  const auto is_huge = [](const SensorAxis& axis) {
    return axis.pitch >= 10.0f ||
           std::ranges::any_of(axis.errors, [&](float error) { return error > 10 * axis.pitch; });
  };
  return std::abs(sensor.thickness) >= 0.1f || is_huge(sensor.u) || is_huge(sensor.v);
}

bool has_huge_drift(const Module& module) { return std::hypot(module.lorentz_u, module.lorentz_v) >= 0.1f; }

class PixelsStage : public Stage {
 public:
  explicit PixelsStage(const Parameters& parameters) : parameters_(parameters) {}

  [[nodiscard]] std::string leading_table() const override { return "pixels"; }

  Plan plan(const Sources& sources) override {
    Plan plan{{pixels_schema(has_adc(sources.tables))}, {hits_layout().schema()}, "pixel", "pixels"};
    if (parameters_.links) plan.makes.push_back(pixel_hit_schema());
    return plan;
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    const Conditions tables = read_conditions(conditions);
    finders_ = PerWorker<Finder>(io::make_with_conditions<DeviceConditions>(conditions, parameters_, tables), launch);
    sensors_ = tables.sensors.size();
    huge_sensors_ = std::ranges::count_if(tables.sensors, has_huge_length);
    modules_ = tables.modules.size();
    huge_modules_ = std::ranges::count_if(tables.modules, has_huge_drift);
  }

  void run(const Batch& batch) override {
    const Columns& in = batch.input("pixels");
    Columns& out = batch.output("hits");
    const auto place = [&](int rows) {
      auto hits = out.place<Hits>(batch.exec, rows, "hit", "x", "y", "z", "module", "var_u", "var_v", "charge",
                                  "size_u", "size_v");
      if (parameters_.links) {
        Columns& links = batch.output("pixel_hit");
        links.resize(batch.exec, in.rows());
        links.follow(in, {"module", "row", "column"});
        hits.pixel_hit = links["hit"];
      }
      return hits;
    };
    try {
      const Hits hits = finders_[batch].run(batch.exec, in.as<Pixels>("module", "row", "column", "adc"), place);
      out.set_offsets(hits.events);
      add(hits.counts);
    } catch (const RowError& error) {
      throw batch.error_at(in, error.row(), error.column(), error.complaint());
    }
    rows_ += in.rows();
    hits_ += out.rows();
  }

  [[nodiscard]] Summary summary() const override {
    const std::size_t clusters = hits_ + cut_clusters_;
    const char* const repeats = parameters_.duplicates == Duplicates::sum
                                    ? "rows are of repeated pixels, and their charges are summed. To discard them, set "
                                      "pixels.duplicates to drop"
                                    : "rows are of repeated pixels, and are dropped. To keep them, set "
                                      "pixels.duplicates to sum";
    return {finders_.kernels(),
            {{"hits", hits_, clusters},
             {"cut_clusters", cut_clusters_, clusters, Warn::if_most,
              "clusters are cut: their charge is below cluster_charge_min. Check adc, gain and charge_scale"},
             {"bad", bad_, rows_, Warn::if_any,
              "pixels are dropped, for an unknown module or a row, column or adc out of range. To find the first, set "
              "pixels.bad_pixels to refuse"},
             {"masked", masked_, rows_, Warn::if_most, "pixels are masked: their gain is 0"},
             {"saturated", saturated_, rows_, Warn::if_any,
              "pixels are saturated, and count as 65535 electrons. Their charge follows from gain and charge_scale"},
             {"repeated", repeated_, rows_, Warn::if_any, repeats},
             {"", huge_sensors_, sensors_, Warn::if_most,
              "sensors have a huge thickness, pitch or error. Are the lengths in mm or um? They must be in cm"},
             {"", huge_modules_, modules_, Warn::if_most,
              "modules have a lorentz_u or lorentz_v of 0.1 or more. They must be in cm"}}};
  }

 private:
  void add(const Counts& counts) {
    cut_clusters_ += counts.cut_clusters;
    bad_ += counts.bad;
    masked_ += counts.masked;
    saturated_ += counts.saturated;
    repeated_ += counts.repeated;
  }

  Parameters parameters_;
  PerWorker<Finder> finders_;
  std::size_t sensors_ = 0;
  std::size_t huge_sensors_ = 0;
  std::size_t modules_ = 0;
  std::size_t huge_modules_ = 0;
  std::atomic_size_t rows_ = 0;
  std::atomic_size_t hits_ = 0;
  std::atomic_size_t cut_clusters_ = 0;
  std::atomic_size_t bad_ = 0;
  std::atomic_size_t masked_ = 0;
  std::atomic_size_t saturated_ = 0;
  std::atomic_size_t repeated_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_stage(io::Config& config) { return std::make_unique<PixelsStage>(read_parameters(config)); }

std::vector<io::Schema> known_tables() {
  return {pixels_schema(true), hits_layout().schema(),    pixel_hit_schema(),
          sensors_schema(),    modules_layout().schema(), gains_layout().schema()};
}

}  // namespace kreco::pixels
