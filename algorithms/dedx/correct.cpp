// From a cluster's charges to its corrected ones, or to a mark.

#include <limits>

#include "kreco/core/errors.hpp"
#include "kreco/dedx/topology.hpp"

namespace kreco::dedx {
namespace {

#ifndef LEAD
#define LEAD 2
#endif

/// A pack of clusters on its way. The pad maps and the polynomials exceed a host's caches, so a pack takes three
/// steps, and other packs take theirs while its data arrive.
template <class Correction>
struct Pack {
  Ints sector;
  PerLane<int> row_record;
  PerLane<int> pad_record;
  ByCharge<Floats> charge;
  ByCharge<Floats> divisor;  ///< all but the topology; 0 for a row that is no good cluster
  Floats mark;               ///< for such a row
  typename Correction::Located located;
};

template <class Correction>
struct Correct {
  static constexpr int lead = runs_on_host ? LEAD : 0;  ///< packs from one step to the next
  static constexpr int packs_per_item = runs_on_host ? 256 : 1;
  static constexpr int in_flight = std::bit_ceil(2U * lead + 1);

  Clusters clusters;
  const float* rows;
  const float* pads;
  const float* stacks;
  int pad_stride;
  bool apply_gain;
  bool use_sub_threshold;
  Correction correction;
  ByCharge<float*> charges;

  KOKKOS_INLINE_FUNCTION void operator()(int item, int& first_bad) const {
    const int begin = item * packs_per_item * lane_count;
    const int count = min(packs_per_item, divide_up(clusters.row.extent_int(0) - begin, lane_count));
    Array<Pack<Correction>, in_flight> packs;
    const auto take = [&](int pack, const auto& step) {
      if (pack >= 0 && pack < count) step(begin + pack * lane_count, packs[pack % in_flight]);
    };
    for (int next = 0; next < count + 2 * lead; ++next) {
      take(next, [&](int first, auto& pack) { first_bad = min(first_bad, find_pads(first, pack)); });
      take(next - lead, [&](int first, auto& pack) { calibrate(first, pack); });
      take(next - 2 * lead, [&](int first, auto& pack) { finish(first, pack); });
    }
  }

  template <class T>
  [[nodiscard]] KRECO_INLINE auto read(const View<const T*>& column, int first) const {
    return load_within(column.data(), first, clusters.row.extent_int(0));
  }

  KRECO_INLINE static Mask is_index(Ints value, int count) { return value > -1 && value < count; }
  KRECO_INLINE static Floats nearest_pad(Floats pad) { return floor(pad + 0.5f); }

  /// Returns the first row with an integer out of range, if any.
  KRECO_STEP int find_pads(int first, Pack<Correction>& pack) const {
    const Ints sector = read(clusters.sector, first);
    const Ints row = read(clusters.row, first);
    const Mask is_valid =
        is_index(sector, sector_count) && is_index(row, row_count) && is_index(read(clusters.sub_threshold, first), 2);
    pack.sector = select(is_valid, sector, 0);
    store(pack.row_record.data(), select(is_valid, row, 0) * int{row_entry::size});
    const LaneRows<4> constants([&](int lane) { return rows + pack.row_record[lane]; });
    const Floats pad = min(max(nearest_pad(read(clusters.pad, first)), 0.0f), constants[row_entry::last_pad]);
    const Ints number = pack.sector * int{pads_per_sector} + to_int(constants[row_entry::first_pad] + pad);
    store(pack.pad_record.data(), number * pad_stride);
    for (int lane = 0; lane < lane_count; ++lane) {
      prefetch(pads + pack.pad_record[lane]);
      prefetch(pads + pack.pad_record[lane] + 3);
    }
    if (!any(!is_valid)) return std::numeric_limits<int>::max();
    return first + Kokkos::Experimental::countr_zero_builtin(lane_bits(!is_valid));
  }

  KRECO_STEP void calibrate(int first, Pack<Correction>& pack) const {
    const LaneRows<row_entry::size> row([&](int lane) { return rows + pack.row_record[lane]; });
    const LaneRows<4> map([&](int lane) { return pads + pack.pad_record[lane]; });
    const Floats gain = map[pad_entry::gain];
    const Floats residual_gain = map[pad_entry::residual_gain];
    const Floats pad = read(clusters.pad, first);
    const Floats snp = read(clusters.snp, first);
    const Floats tgl = read(clusters.tgl, first);
    const Floats z = read(clusters.z, first);
    const Floats rel_time = read(clusters.rel_time, first);
    const Floats q_tot = read(clusters.q_tot, first);
    const Floats q_max = read(clusters.q_max, first);

    const Floats cos2 = 1.0f - min(square(snp), 0.99f);
    const Floats slope = sqrt(square(tgl) / cos2);
    const Floats raw_charge = apply_gain ? q_tot : q_tot * gain;
    correction.locate({{Coordinates{abs(z), slope, abs(snp), map[pad_entry::threshold], raw_charge},
                        Coordinates{abs(z), slope, abs(snp), abs(pad - nearest_pad(pad)), rel_time}},
                       cos2,
                       to_int(row[row_entry::region]),
                       {row[row_entry::scale_tot], row[row_entry::scale_max]}},
                      pack.located);

    const PerLane<int> stack = unpack(pack.sector * int{stack_count} + to_int(row[row_entry::stack]));
    const Floats dip = min(abs(tgl), row[row_entry::tgl_limit]);
    const auto stack_factor = [&](int entry) {
      const LaneRows<8> b([&](int lane) { return stacks + stack[lane] * stack_entry::size + entry; });
      const Floats in_dip = fma(fma(fma(fma(b[4], dip, b[3]), dip, b[2]), dip, b[1]), dip, b[0]);
      return fma(fma(b[7], dip, fma(b[6], snp, b[5])), snp, in_dip);
    };
    const Floats r_tot = stack_factor(stack_entry::tot);
    const Floats r_max = stack_factor(stack_entry::max);

    const Mask is_live = is_finite(pad) && residual_gain > 0.0f;
    const Mask is_measured = read(clusters.sub_threshold, first) == 0;
    const Mask is_good = is_live && is_measured && is_finite(snp) && is_finite(tgl) && is_finite(z) &&
                         is_finite(rel_time) && r_tot > 0.0f && r_max > 0.0f;
    pack.charge = apply_gain ? ByCharge<Floats>{q_tot / gain, q_max / gain} : ByCharge<Floats>{q_tot, q_max};
    pack.divisor = {where(is_good, r_tot * residual_gain), r_max * residual_gain};
    pack.mark = select(is_live && !is_measured, Floats(use_sub_threshold ? sub_threshold_mark : rejected_mark),
                       Floats(rejected_mark));
  }

  KRECO_INLINE void finish(int first, const Pack<Correction>& pack) const {
    const ByCharge<Floats> factor = correction.factors(pack.located);
    const Floats tot = pack.charge[0] / (factor[0] * pack.divisor[0]);
    const Floats peak = pack.charge[1] / (factor[1] * pack.divisor[1]);
    // A charge, factor or divisor that is 0 or not finite leaves a quotient that fails too.
    const Mask is_accepted =
        factor[0] > 0.0f && factor[1] > 0.0f && tot > 0.0f && peak > 0.0f && tot < infinity && peak < infinity;
    store(charges[0] + first, select(is_accepted, tot, pack.mark));
    store(charges[1] + first, select(is_accepted, peak, pack.mark));
  }
};

void refuse_cluster(const Exec& exec, const Clusters& clusters, int row) {
  require_index("clusters", row, "sector", read_back(exec, clusters.sector.data() + row), sector_count);
  require_index("clusters", row, "row", read_back(exec, clusters.row.data() + row), row_count);
  require_index("clusters", row, "sub_threshold", read_back(exec, clusters.sub_threshold.data() + row), 2);
}

}  // namespace

void correct(const Exec& exec, const Parameters& parameters, const Calibration& calibration, const Clusters& clusters,
             const ByCharge<float*>& charges) {
  const int count = clusters.row.extent_int(0);
  int first_bad = count;
  const auto launch = [&]<class Correction>(const Correction& correction) {
    const Correct<Correction> kernel{clusters,
                                     calibration.rows.data(),
                                     calibration.pads.data(),
                                     calibration.stacks.data(),
                                     calibration.pad_stride,
                                     parameters.apply_gain,
                                     parameters.use_sub_threshold,
                                     correction,
                                     charges};
    const Range items(exec, 0, divide_up(count, kernel.packs_per_item * lane_count));
    Kokkos::parallel_reduce(
        "kreco::dedx::correct",
        Kokkos::Experimental::require(items, Kokkos::Experimental::WorkItemProperty::HintLightWeight), kernel,
        Kokkos::Min<int>(first_bad));
  };

  const polynomials::PolynomialSet<float>& topology = calibration.topology;
  if (parameters.topology != Topology::polynomial) {
    launch(PathLength{parameters.topology == Topology::path_length});
  } else if (calibration.shared_grids && topology[0].has_form<polynomials::Cubic5>()) {
    launch(SharedGrid<polynomials::Cubic5>(topology, *calibration.shared_grids));
  } else if (calibration.shared_grids && topology[0].has_form<polynomials::Quartic5>()) {
    launch(SharedGrid<polynomials::Quartic5>(topology, *calibration.shared_grids));
  } else {
    launch(OwnGrids{topology.on_device().data()});
  }
  if (first_bad < count) refuse_cluster(exec, clusters, first_bad);
}

}  // namespace kreco::dedx
