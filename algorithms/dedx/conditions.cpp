#include "kreco/dedx/conditions.hpp"

#include <cmath>

#include "kreco/core/errors.hpp"

namespace kreco::dedx {
namespace {

void check_pads(const std::vector<Pad>& pads, bool uses_thresholds) {
  std::vector<std::uint8_t> seen(sector_count * pads_per_sector);  // with bits, each pad would wait for the last
  for (std::size_t row = 0; row < pads.size(); ++row) {
    const Pad& pad = pads[row];
    require_index("pads", row, "sector", pad.sector, sector_count);
    require_index("pads", row, "row", pad.row, row_count);
    require_index("pads", row, "pad", pad.pad, pad_rows[pad.row].pads);
    if (uses_thresholds && !std::isfinite(pad.threshold) && pad.is_live()) {
      throw RowError("pads", row, "threshold", "must be finite");
    }
    const int number = pad_number(pad.sector, pad.row, pad.pad);
    if (seen[number]++ > 0) throw RowError("pads", row, "pad", "this sector, row and pad are repeated");
  }
}

void check_stacks(const std::vector<StackCorrection>& corrections) {
  const char* const table = "stack_corrections";
  std::vector<bool> seen(sector_count * stack_count);
  for (std::size_t row = 0; row < corrections.size(); ++row) {
    const auto& [sector, stack, tot, max] = corrections[row];
    require_index(table, row, "sector", sector, sector_count);
    require_index(table, row, "stack", stack, stack_count);
    for (std::size_t k = 0; k < tot.size(); ++k) {
      if (!std::isfinite(tot[k])) throw RowError(table, row, "tot_" + std::to_string(k), "must be finite");
      if (!std::isfinite(max[k])) throw RowError(table, row, "max_" + std::to_string(k), "must be finite");
    }
    if (seen[sector * stack_count + stack]) throw RowError(table, row, "stack", "this sector and stack are repeated");
    seen[sector * stack_count + stack] = true;
  }
}

}  // namespace

void check(const Conditions& conditions, const Parameters& parameters) {
  check_pads(conditions.pads, parameters.topology == Topology::polynomial);
  check_stacks(conditions.stack_corrections);
  const auto fits = [](const polynomials::Definition& definition) { return definition.shape.dim == topology_dim; };
  if (parameters.topology == Topology::polynomial &&
      (conditions.topology.size() != topology_count || !std::ranges::all_of(conditions.topology, fits))) {
    throw InputError("the polynomial topology correction needs 20 polynomials of 5 dimensions");
  }
}

void refuse_index(const char* table, std::size_t row, const char* column, int value, int count) {
  throw RowError(table, row, column,
                 "must be from 0 to " + std::to_string(count - 1) + ", not " + std::to_string(value));
}

}  // namespace kreco::dedx
