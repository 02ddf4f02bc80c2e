#include "kreco/pixels/finder.hpp"

#include <string>

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kreco/core/teams/column_checks.hpp"
#include "kreco/core/teams/segments.hpp"
#include "kreco/pixels/kernels/steps.hpp"

namespace kreco::pixels {
namespace {

std::size_t link_rows(const Parameters& parameters, const Pixels& pixels) {
  return parameters.links ? pixels.module.size() : 0;
}

void check_columns(const Pixels& pixels) {
  const std::size_t rows = pixels.module.size();
  if (!have_rows(rows, pixels.row, pixels.column) || !have_rows_if_given(rows, pixels.adc)) {
    throw InputError("pixels: the columns differ in their number of rows");
  }
}

void check_columns(const Hits& hits, int count, std::size_t links) {
  if (!have_rows(count, hits.hit, hits.x, hits.y, hits.z, hits.module, hits.var_u, hits.var_v, hits.charge, hits.size_u,
                 hits.size_v)) {
    throw InputError("hits: every column must have " + std::to_string(count) + " rows");
  }
  if (links > 0 && !have_rows(links, hits.pixel_hit)) {
    throw InputError("pixel_hit must have " + std::to_string(links) + " rows");
  }
}

/// Throws a RowError that says what is bad in the row.
void refuse_pixel(const Exec& exec, const Detector& detector, const Pixels& pixels, std::size_t row) {
  const std::string remedy = ". To drop bad pixels, set pixels.bad_pixels to drop";
  const int id = read_back(exec, pixels.module.data() + row);
  const std::string module = "module " + std::to_string(id);
  const Readout readout = read_back_readout(exec, detector, id);
  if (readout.rows == 0) throw RowError("pixels", row, "module", module + " is not in the conditions" + remedy);

  const auto require_within = [&](const View<const int*>& values, const char* column, int count,
                                  const std::string& owner) {
    if (const int value = read_back(exec, values.data() + row); value < 0 || value >= count) {
      throw RowError("pixels", row, column,
                     owner + " 0 to " + std::to_string(count - 1) + ", not " + std::to_string(value) + remedy);
    }
  };
  require_within(pixels.row, "row", readout.rows, module + " has rows");
  require_within(pixels.column, "column", readout.columns, module + " has columns");
  require_within(pixels.adc, "adc", largest_adc + 1, "an ADC has counts");
}

}  // namespace

struct DeviceConditions::Contents {
  Parameters parameters;
  Detector detector;
};

DeviceConditions::DeviceConditions(const Parameters& parameters, const Conditions& conditions) {
  check(parameters);
  check(conditions);
  contents_ = std::make_shared<const Contents>(Contents{parameters, make_detector(conditions, parameters)});
}

struct Finder::Workspace {
  TeamKernel tile;
  TeamKernel label;
  TeamKernel locate;

  Buffer<Run> runs{"kreco::pixels::runs"};
  Buffer<Tile> tiles{"kreco::pixels::tiles"};
  Buffer<int> event_tiles{"kreco::pixels::event_tiles"};
  Buffer<int> tile_hits{"kreco::pixels::tile_hits"};
  Buffer<ClusterSums> sums{"kreco::pixels::sums"};
  Buffer<Cluster> clusters{"kreco::pixels::clusters"};
  Buffer<int> place_hit{"kreco::pixels::place_hit"};
  Buffer<Tally> tally{"kreco::pixels::tally"};

  Buffer<int> events{"kreco::pixels::events"};
  Buffer<int> hit{"kreco::pixels::hit"};
  Buffer<float> x{"kreco::pixels::x"};
  Buffer<float> y{"kreco::pixels::y"};
  Buffer<float> z{"kreco::pixels::z"};
  Buffer<int> module_id{"kreco::pixels::module"};
  Buffer<float> var_u{"kreco::pixels::var_u"};
  Buffer<float> var_v{"kreco::pixels::var_v"};
  Buffer<float> charge{"kreco::pixels::charge"};
  Buffer<int> size_u{"kreco::pixels::size_u"};
  Buffer<int> size_v{"kreco::pixels::size_v"};
  Buffer<int> pixel_hit{"kreco::pixels::pixel_hit"};

  explicit Workspace(const LaunchSettings& launch)
      : tile("pixels", "tile", launch, 512),
        label("pixels", "label", launch, 128),
        locate("pixels", "locate", launch, 64) {}

  Batch take_batch(const Exec& exec, const Parameters& parameters, const Pixels& pixels) {
    const std::size_t rows = pixels.module.size();
    Tally* const zeros = tally.take(exec, 1).data();
    Kokkos::deep_copy(exec, View<int*>(&zeros->largest_tile, sizeof(Tally) / sizeof(int)), 0);
    return {parameters.estimator,
            parameters.duplicates,
            parameters.links,
            runs.take(exec, rows).data(),
            tiles.take(exec, rows).data(),
            event_tiles.take(exec, pixels.events.size()),
            sums.take(exec, rows).data(),
            clusters.take(exec, rows).data(),
            place_hit.take(exec, link_rows(parameters, pixels)).data(),
            zeros};
  }

  Hits take_hits(const Exec& exec, int count, std::size_t links) {
    return {{},
            hit.take(exec, count),
            x.take(exec, count),
            y.take(exec, count),
            z.take(exec, count),
            module_id.take(exec, count),
            var_u.take(exec, count),
            var_v.take(exec, count),
            charge.take(exec, count),
            size_u.take(exec, count),
            size_v.take(exec, count),
            pixel_hit.take(exec, links)};
  }
};

Finder::Finder(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch)
    : Finder(DeviceConditions(parameters, conditions), launch) {}

Finder::Finder(DeviceConditions conditions, const LaunchSettings& launch)
    : conditions_(std::move(conditions)), workspace_(std::make_unique<Workspace>(launch)) {}

Finder::~Finder() = default;
Finder::Finder(Finder&&) noexcept = default;
Finder& Finder::operator=(Finder&&) noexcept = default;

Hits Finder::run(const Exec& exec, const Pixels& pixels) {
  const std::size_t links = link_rows(conditions_.contents_->parameters, pixels);
  return run(exec, pixels, [&](int count) { return workspace_->take_hits(exec, count, links); });
}

Hits Finder::run(const Exec& exec, const Pixels& pixels, const std::function<Hits(int)>& place) {
  const Kokkos::Profiling::ScopedRegion region("kreco::pixels");
  const auto& [parameters, detector] = *conditions_.contents_;
  Workspace& work = *workspace_;
  check_columns(pixels);
  const std::size_t rows = pixels.module.size();
  const int largest_event = largest_segment(exec, "kreco::pixels::largest_event", pixels.events, rows);

  const Batch batch = work.take_batch(exec, parameters, pixels);
  make_tiles(exec, work.tile, batch, detector, pixels, largest_event);
  const int tiles = counts_to_offsets(exec, "kreco::pixels::count_tiles", batch.event_tiles);
  const View<int*> tile_hits = work.tile_hits.take(exec, tiles + 1);
  find_clusters(exec, work.label, batch, detector, pixels, read_back(exec, &batch.tally->largest_tile), tile_hits);
  const int count = counts_to_offsets(exec, "kreco::pixels::count_hits", tile_hits);
  const Tally tally = read_back(exec, batch.tally);
  if (tally.counts.bad > 0 && parameters.bad_pixels == BadPixels::refuse) {
    refuse_pixel(exec, detector, pixels, rows - tally.rows_from_first_bad);
  }

  Hits hits = place(count);
  check_columns(hits, count, link_rows(parameters, pixels));
  hits.events = work.events.take(exec, pixels.events.size());
  hits.counts = tally.counts;
  locate(exec, work.locate, batch, detector, pixels.events, tile_hits, hits);
  return hits;
}

void Finder::set_conditions(DeviceConditions conditions) { conditions_ = std::move(conditions); }

std::vector<KernelReport> Finder::kernels() const {
  return {workspace_->tile.report(), workspace_->label.report(), workspace_->locate.report()};
}

}  // namespace kreco::pixels
