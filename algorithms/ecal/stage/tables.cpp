#include "kreco/ecal/stage/tables.hpp"

#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::ecal {
namespace {

using io::RecordLayout;
using io::Type;

/// The columns of `channels` that no run of waveforms can give.
auto calibration_layout(int ranges) {
  auto layout = RecordLayout<Channel>("channels")
                    .column("channel", &Channel::channel)
                    .optional("region", &Channel::region)
                    .optional("intercalibration", &Channel::intercalibration)
                    .optional("laser_ratio", &Channel::laser_ratio)
                    .optional("laser_alpha", &Channel::laser_alpha)
                    .optional("time_offset", &Channel::time_offset)
                    .optional("masked", &Channel::masked);
  if (ranges > 1) {
    layout.optional("gain12_over_gain6", &Channel::gain12_over_gain6)
        .optional("gain6_over_gain1", &Channel::gain6_over_gain1);
  }
  return layout;
}

/// `ranges` is the width of `pedestal` and `noise`: 1 or 3.
auto channels_layout(const Conditions& conditions, int ranges) {
  auto layout = calibration_layout(ranges);
  if (ranges > 1) {
    layout.column("pedestal", &Channel::pedestal).column("noise", &Channel::noise);
  } else {
    layout.column("pedestal", [](Channel& channel) -> auto& { return channel.pedestal[0]; })
        .column("noise", [](Channel& channel) -> auto& { return channel.noise[0]; });
  }
  layout.optional("shape_id", &Channel::shape_id);
  if (conditions.has_covariances) layout.column("covariance_id", &Channel::covariance_id);
  if (conditions.has_correlations) layout.column("correlation_id", &Channel::correlation_id);
  return layout;
}

/// A table of records that also have arrays of the user's length.
template <class Record>
struct ArrayTable {
  using Array = std::function<std::vector<float>&(Record&)>;

  RecordLayout<Record> scalars;
  std::vector<std::pair<std::string, Array>> arrays;

  [[nodiscard]] std::vector<Record> read(const io::DatasetReader& dataset) const {
    io::Schema schema = scalars.schema();
    for (const auto& [name, array] : arrays) {
      const int width = io::array_width(dataset, schema.name, name);
      schema.fields.push_back({name, Type::float32, width > 0 ? width : int{sample_count}});
    }
    const io::Table table = dataset.read_all(schema);
    std::vector<Record> records = scalars.to_records(table);
    for (const auto& [name, array] : arrays) {
      const int width = schema.find(name)->width;
      const float* next = table.column<float>(name).data();
      for (Record& record : records) {
        array(record).assign(next, next + width);
        next += width;
      }
    }
    return records;
  }

  /// Shorter arrays are filled up with zeros.
  [[nodiscard]] io::Table to_table(std::vector<Record> records) const {
    std::vector<io::Field> fields;
    for (const auto& [name, array] : arrays) {
      std::size_t width = 1;
      for (Record& record : records) width = std::max(width, array(record).size());
      fields.push_back({name, Type::float32, static_cast<int>(width)});
    }
    io::Table table = io::with_more_columns(scalars.to_table(records), fields);
    for (const auto& [name, array] : arrays) {
      float* next = table.column<float>(name).data();
      for (Record& record : records) {
        array(record).resize(table.schema().find(name)->width);
        next = std::ranges::copy(array(record), next).out;
      }
    }
    return table;
  }
};

ArrayTable<PulseShape> shapes_layout() {
  return {RecordLayout<PulseShape>("pulse_shapes")
              .column("id", &PulseShape::id)
              .optional("peak", &PulseShape::peak)
              .optional("steps", &PulseShape::steps),
          {{"shape", &PulseShape::shape}}};
}

ArrayTable<PulseCovariance> covariances_layout() {
  return {RecordLayout<PulseCovariance>("pulse_covariances").column("id", &PulseCovariance::id),
          {{"cov", &PulseCovariance::cov}}};
}

ArrayTable<NoiseCorrelation> correlations_layout(int ranges) {
  ArrayTable<NoiseCorrelation> layout{
      RecordLayout<NoiseCorrelation>("noise_correlations").column("id", &NoiseCorrelation::id), {}};
  for (int range = 0; range < ranges; ++range) {
    layout.arrays.emplace_back(correlation_columns[range],
                               [range](NoiseCorrelation& entry) -> auto& { return entry.by_range[range]; });
  }
  return layout;
}

int ranges_of(const FrontEnd& front_end) { return front_end.has_gains ? range_count : 1; }

/// Whether a key has another value than the word that is its default.
bool has_value(io::Config& config, const std::string& key, std::string word) {
  const auto entry = config.entries().find(key);
  if (entry != config.entries().end() &&
      (entry->second.kind != io::YamlValue::Kind::scalar || io::lower_case(entry->second.items[0]) != word)) {
    return true;
  }
  config.read(key, word);
  return false;
}

auto time_bias_layout() {
  return RecordLayout<TimeBias>("time_bias")
      .column("region", &TimeBias::region)
      .column("amplitude", &TimeBias::amplitude)
      .column("shift", &TimeBias::shift);
}

void read_region(io::Config& config, const std::string& section, RegionParameters& region) {
  config.read(section + "adc_to_gev", region.adc_to_gev);
  if (has_value(config, section + "gain_switch_max_sample", "auto")) {
    config.read(section + "gain_switch_max_sample", region.gain_switch_max_sample.emplace());
  }
  config.read(section + "pedestal_uncertainty", region.pedestal_uncertainty);
  config.read(section + "alpha", region.alpha);
  config.read(section + "beta", region.beta);
  config.read(section + "time_polynomial", region.time_polynomial);
  config.read(section + "ratio_limits", region.ratio_limits);
  config.read(section + "time_offset", region.time_offset);
  if (has_value(config, section + "time_constant_term", "auto")) {
    config.read(section + "time_constant_term", region.time_constant_term.emplace());
  }
  config.read(section + "time_noise_term", region.time_noise_term);
  config.read(section + "out_of_time_sigmas", region.out_of_time_sigmas);
  config.read(section + "out_of_time_threshold", region.out_of_time_threshold);
  config.read(section + "laser_limits", region.laser_limits);
}

}  // namespace

FrontEnd front_end_of(const io::DatasetReader& input, const std::string& table, FrontEnd keys) {
  const int samples = io::array_width(input, table, "adc");
  if (samples == 0) return keys;  // reading the table says what is missing
  if (samples < fewest_samples || samples > most_samples) {
    throw InputError(input.location(table) + ", column adc: a frame must have from 3 to 64 samples, not " +
                     std::to_string(samples));
  }
  const int gains = io::array_width(input, table, "gain");
  if (gains == 0) io::refuse_near_column(input, {table, digis_schema({}).fields}, "gain");
  keys.samples = std::max(samples, gains);
  keys.has_gains = gains > 0;
  return keys;
}

io::Schema digis_schema(const FrontEnd& front_end) {
  io::Schema schema{"digis",
                    {io::event_field(),
                     {"channel", Type::uint32},
                     {"adc", front_end.has_cms_frames() ? Type::uint16 : Type::float32, front_end.samples}},
                    {"channel"}};
  if (front_end.has_gains) schema.fields.push_back({"gain", Type::uint8, front_end.samples});
  return schema;
}

io::Schema rechits_schema(const FrontEnd& front_end) {
  return {"rechits",
          {io::event_field(),
           {"channel", Type::uint32},
           {"amplitude", Type::float32},
           {"energy", Type::float32},
           {"time", Type::float32},
           {"time_error", Type::float32},
           {"chi2", Type::float32},
           {"flags", Type::uint32},
           {"bx_amplitude", Type::float32, front_end.crossings()}}};
}

Parameters read_parameters(io::Config& config) {
  Parameters parameters;
  FrontEnd& front_end = parameters.front_end;
  config.read("ecal.sample_period", front_end.sample_period);
  config.read("ecal.peak_sample", front_end.peak_sample);
  config.read("ecal.bunch_samples", front_end.bunch_samples);
  config.read("ecal.polarity", front_end.polarity);
  if (has_value(config, "ecal.adc_limits", "none")) config.read("ecal.adc_limits", front_end.adc_limits.emplace());
  if (has_value(config, "ecal.active_bx", "all")) {
    config.read("ecal.active_bx", parameters.active_bx);
    if (parameters.active_bx.empty()) throw ParameterError("ecal.active_bx", "must hold crossing 0");
  }
  config.read("ecal.max_iterations", parameters.max_iterations);
  config.read("ecal.chi2_tolerance", parameters.chi2_tolerance);
  config.read("ecal.saturated_amplitude", parameters.saturated_amplitude);
  config.read("ecal.time_method", parameters.time_method, {"ratio", "none", "template", "auto"});
  config.read("ecal.laser_correction", parameters.laser_correction);
  config.read("ecal.unknown_channels", parameters.unknown_channels, {"error", "skip"});
  read_region(config, "ecal.barrel.", parameters.barrel);
  read_region(config, "ecal.endcap.", parameters.endcap);
  check_keys(parameters);
  return parameters;
}

Conditions read_conditions(const io::DatasetReader& dataset, const FrontEnd& front_end) {
  io::require_conditions(dataset, "channels");
  Conditions conditions;
  const io::Schema all = channels_layout(conditions, range_count).schema();
  const int pedestals = io::array_width(dataset, "channels", "pedestal");
  if (pedestals == 0) {
    io::refuse_near_column(dataset, all, "pedestal");
    throw InputError(
        dataset.location("channels") +
        ": column pedestal is missing. kreco derive ecal makes the conditions, and --conditions names them");
  }
  conditions.has_covariances = io::has_optional_column(dataset, all, "covariance_id");
  conditions.has_correlations = io::has_optional_column(dataset, all, "correlation_id");
  const int ranges = pedestals > 1 ? range_count : ranges_of(front_end);
  conditions.channels = io::read_records(dataset, channels_layout(conditions, ranges));
  conditions.pulse_shapes = shapes_layout().read(dataset);
  if (conditions.has_covariances) conditions.pulse_covariances = covariances_layout().read(dataset);
  if (conditions.has_correlations)
    conditions.noise_correlations = correlations_layout(ranges_of(front_end)).read(dataset);
  if (io::has_optional_table(dataset, "time_bias"))
    conditions.time_bias = io::read_records(dataset, time_bias_layout());
  return conditions;
}

std::vector<Channel> read_calibration(const io::DatasetReader& dataset) {
  return io::read_records(dataset, calibration_layout(range_count));
}

std::vector<io::Table> conditions_tables(const Conditions& conditions, const FrontEnd& front_end) {
  std::vector<io::Table> tables;
  tables.push_back(channels_layout(conditions, ranges_of(front_end)).to_table(conditions.channels));
  tables.push_back(shapes_layout().to_table(conditions.pulse_shapes));
  if (conditions.has_covariances) tables.push_back(covariances_layout().to_table(conditions.pulse_covariances));
  if (conditions.has_correlations) {
    tables.push_back(correlations_layout(ranges_of(front_end)).to_table(conditions.noise_correlations));
  }
  if (!conditions.time_bias.empty()) tables.push_back(time_bias_layout().to_table(conditions.time_bias));
  return tables;
}

}  // namespace kreco::ecal
