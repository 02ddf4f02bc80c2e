#include "kreco/ecal/stage/tables.hpp"

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::ecal {
namespace {

using io::RecordLayout;
using io::Type;

auto channels_layout() {
  return RecordLayout<Channel>("channels")
      .column("channel", &Channel::channel)
      .column("region", &Channel::region)
      .column("pedestal", &Channel::pedestal)
      .column("noise", &Channel::noise)
      .optional("gain12_over_gain6", &Channel::gain12_over_gain6)
      .optional("gain6_over_gain1", &Channel::gain6_over_gain1)
      .column("shape_id", &Channel::shape_id)
      .column("covariance_id", &Channel::covariance_id)
      .column("correlation_id", &Channel::correlation_id)
      .optional("intercalibration", &Channel::intercalibration)
      .optional("laser_ratio", &Channel::laser_ratio)
      .optional("laser_alpha", &Channel::laser_alpha)
      .optional("time_offset", &Channel::time_offset)
      .optional("masked", &Channel::masked);
}

auto shapes_layout() {
  return RecordLayout<PulseShape>("pulse_shapes").column("id", &PulseShape::id).column("shape", &PulseShape::shape);
}

auto covariances_layout() {
  return RecordLayout<PulseCovariance>("pulse_covariances")
      .column("id", &PulseCovariance::id)
      .column("cov", &PulseCovariance::cov);
}

auto correlations_layout() {
  auto layout = RecordLayout<NoiseCorrelation>("noise_correlations").column("id", &NoiseCorrelation::id);
  for (int range = 0; range < range_count; ++range) {
    layout.column(correlation_columns[range],
                  [range](NoiseCorrelation& entry) -> auto& { return entry.by_range[range]; });
  }
  return layout;
}

auto time_bias_layout() {
  return RecordLayout<TimeBias>("time_bias")
      .column("region", &TimeBias::region)
      .column("amplitude", &TimeBias::amplitude)
      .column("shift", &TimeBias::shift);
}

void read_region(io::Config& config, const std::string& section, RegionParameters& region) {
  config.read(section + "adc_to_gev", region.adc_to_gev);
  config.read(section + "gain_switch_max_sample", region.gain_switch_max_sample);
  config.read(section + "pedestal_uncertainty", region.pedestal_uncertainty);
  config.read(section + "alpha", region.alpha);
  config.read(section + "beta", region.beta);
  config.read(section + "time_polynomial", region.time_polynomial);
  config.read(section + "ratio_limits", region.ratio_limits);
  config.read(section + "time_offset", region.time_offset);
  config.read(section + "time_constant_term", region.time_constant_term);
  config.read(section + "time_noise_term", region.time_noise_term);
  config.read(section + "out_of_time_sigmas", region.out_of_time_sigmas);
  config.read(section + "out_of_time_threshold", region.out_of_time_threshold);
  config.read(section + "laser_limits", region.laser_limits);
}

}  // namespace

io::Schema digis_schema() {
  return {"digis",
          {io::event_field(),
           {"channel", Type::uint32},
           {"adc", Type::uint16, sample_count},
           {"gain", Type::uint8, sample_count}},
          {"channel"}};
}

io::Schema rechits_schema() {
  return {"rechits",
          {io::event_field(),
           {"channel", Type::uint32},
           {"amplitude", Type::float32},
           {"energy", Type::float32},
           {"time", Type::float32},
           {"time_error", Type::float32},
           {"chi2", Type::float32},
           {"flags", Type::uint32},
           {"bx_amplitude", Type::float32, pulse_count}}};
}

Parameters read_parameters(io::Config& config) {
  Parameters parameters;
  config.read("ecal.active_bx", parameters.active_bx);
  config.read("ecal.max_iterations", parameters.max_iterations);
  config.read("ecal.chi2_tolerance", parameters.chi2_tolerance);
  config.read("ecal.saturated_amplitude", parameters.saturated_amplitude);
  config.read("ecal.time_method", parameters.time_method, {"ratio", "none"});
  config.read("ecal.laser_correction", parameters.laser_correction);
  config.read("ecal.unknown_channels", parameters.unknown_channels, {"error", "skip"});
  read_region(config, "ecal.barrel.", parameters.barrel);
  read_region(config, "ecal.endcap.", parameters.endcap);
  check(parameters);
  return parameters;
}

Conditions read_conditions(const io::DatasetReader& dataset) {
  io::require_conditions(dataset, "channels");
  const auto read = [&](const auto& layout) { return io::read_records(dataset, layout); };
  Conditions conditions{
      read(channels_layout()), read(shapes_layout()), read(covariances_layout()), read(correlations_layout()), {}};
  if (io::has_optional_table(dataset, "time_bias")) conditions.time_bias = read(time_bias_layout());
  return conditions;
}

std::vector<io::Table> conditions_tables(const Conditions& conditions) {
  std::vector<io::Table> tables;
  tables.push_back(channels_layout().to_table(conditions.channels));
  tables.push_back(shapes_layout().to_table(conditions.pulse_shapes));
  tables.push_back(covariances_layout().to_table(conditions.pulse_covariances));
  tables.push_back(correlations_layout().to_table(conditions.noise_correlations));
  tables.push_back(time_bias_layout().to_table(conditions.time_bias));
  return tables;
}

}  // namespace kreco::ecal
