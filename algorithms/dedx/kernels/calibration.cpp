#include "kreco/dedx/kernels/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "kreco/core/polynomials/precision.hpp"
#include "kreco/core/teams/huge_pages.hpp"

namespace kreco::dedx {
namespace {

using polynomials::Definition;

std::vector<float> row_records(std::span<const Definition> topology) {
  std::vector<float> records(row_count * row_entry::size);
  for (float* record = records.data(); const PadRow& row : pad_rows) {
    record[row_entry::first_pad] = to_float(row.first_pad);
    record[row_entry::last_pad] = to_float(row.pads - 1);
    float* const second_half = record + row_entry::second_half;
    second_half[row_entry::tgl_limit] = tgl_limits[row.stack];
    second_half[row_entry::region] = to_float(row.region);
    if (!topology.empty()) {
      second_half[row_entry::scale_tot] = static_cast<float>(topology[row.region].scale);
      second_half[row_entry::scale_max] = static_cast<float>(topology[region_count + row.region].scale);
    }
    record += row_entry::size;
  }
  return records;
}

void write_pad(float* record, const Pad& pad, const Parameters& parameters) {
  const bool is_live = pad.is_live();
  record[pad_entry::gain] = is_live ? std::min(pad.gain, parameters.gain_max) : 1.0f;
  record[pad_entry::residual_gain] =
      is_live ? std::clamp(pad.residual_gain, parameters.residual_gain_min, parameters.residual_gain_max) : 0.0f;
  record[pad_entry::threshold] = is_live ? pad.threshold : 0.0f;
}

View<const float*> pad_records(const std::vector<Pad>& pads, const Parameters& parameters) {
  std::array<float, floats_per_cache_line> default_line{};
  for (int number = 0; number < pads_per_line; ++number) {
    write_pad(&default_line[pad_record(number)], {.threshold = parameters.default_threshold}, parameters);
  }
  const std::size_t lines = pads.empty() ? 1 : divide_up(sector_count * pads_per_sector, pads_per_line);
  return make_in_huge_pages<float>("kreco::dedx::pads", lines * default_line.size(), [&](std::span<float> records) {
    for (std::size_t line = 0; line < lines; ++line)
      std::ranges::copy(default_line, &records[line * default_line.size()]);
    for (const Pad& pad : pads)
      write_pad(&records[pad_record(pad_number(pad.sector, pad.row, pad.pad))], pad, parameters);
  });
}

std::vector<float> stack_records(const std::vector<StackCorrection>& corrections) {
  std::vector<float> records(sector_count * stack_count * stack_entry::size);
  const auto write = [&](int number, const StackCorrection& correction) {
    std::ranges::copy(correction.tot, &records[number * stack_entry::size + stack_entry::tot]);
    std::ranges::copy(correction.max, &records[number * stack_entry::size + stack_entry::max]);
  };
  for (int number = 0; number < sector_count * stack_count; ++number) write(number, {});
  for (const StackCorrection& given : corrections) write(given.sector * stack_count + given.stack, given);
  return records;
}

std::optional<std::array<polynomials::Grid, 2>> find_shared_grids(std::span<const Definition> topology) {
  if (topology.empty()) return std::nullopt;
  for (int id = 0; id < topology_count; ++id) {
    const Definition& leader = topology[id < region_count ? 0 : region_count];
    if (topology[id].shape != topology[0].shape || topology[id].grid != leader.grid) return std::nullopt;
  }
  // Offsets into the coefficients of all regions must fit an int.
  if (!std::in_range<int>(region_count * (topology[0].coefficients.size() + topology.back().coefficients.size()))) {
    return std::nullopt;
  }
  return {{topology[0].grid, topology[region_count].grid}};
}

bool needs_double(std::span<const Definition> topology, double fitted_error) {
  // One cluster's charge fluctuates by tens of percent, so this is far below anything that a mean can show.
  constexpr double tolerance = 1e-4;
  return std::ranges::any_of(topology, [&](const Definition& definition) {
    return polynomials::exceeds_single(definition, tolerance) || (definition.grid.empty() && fitted_error > tolerance);
  });
}

}  // namespace

Calibration make_calibration(const Conditions& conditions, const Parameters& parameters) {
  std::span<const Definition> topology;
  if (parameters.topology == Topology::polynomial) topology = conditions.topology;
  std::span<const Definition> precise_topology;
  if (needs_double(topology, conditions.topology_single_error)) std::swap(topology, precise_topology);
  return {copy_to_device<float>("kreco::dedx::rows", row_records(topology)),
          pad_records(conditions.pads, parameters),
          !conditions.pads.empty(),
          copy_to_device<float>("kreco::dedx::stacks", stack_records(conditions.stack_corrections)),
          polynomials::PolynomialSet<float>(topology),
          polynomials::PolynomialSet<double>(precise_topology),
          find_shared_grids(topology)};
}

}  // namespace kreco::dedx
