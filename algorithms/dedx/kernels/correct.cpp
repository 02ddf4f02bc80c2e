// Corrects each cluster's charges as ALICE's O2 does, or marks the row as rejected or sub-threshold.

#include <bit>
#include <limits>

#include "kreco/core/errors.hpp"
#include "kreco/core/math/in_memory.hpp"
#include "kreco/core/math/lane_bits.hpp"
#include "kreco/dedx/kernels/topology.hpp"

namespace kreco::dedx {
namespace {

// Packs of clusters go through a software pipeline. The pad maps and the polynomials exceed a host's caches, so each
// pack prefetches its records, and other packs are worked on while they arrive.

/// Where a pack's constants lie.
struct Records {
  PerLane<int> row;
  PerLane<int> pad;
  PerLane<int> stack;
};

/// A pack that waits for its topology.
template <class Correction>
struct Pack {
  ByCharge<Floats> charge;
  ByCharge<Floats> divisor;  ///< all but the topology; 0 for a row that is no good cluster
  Floats mark;               ///< for such a row
  typename Correction::Located located;
};

/// The latest packs, and those up to `Wait` before them.
template <class T, unsigned Wait>
struct Ring {
  static constexpr unsigned size = std::bit_ceil(Wait + 1);

  Array<T, size> slots;

  KRECO_INLINE T& operator[](unsigned pack) { return slots[pack % size]; }
};

template <class Correction>
struct Correct {
  static constexpr int packs_per_item = takes_device_routes ? 1 : 512;
  // How many turns a pack waits for its pads, and then for its polynomials.
  static constexpr int pad_wait = takes_device_routes ? 0 : 3;
  static constexpr int cell_wait = takes_device_routes ? 0 : 2;

  Correction correction;
  Clusters clusters;
  const float* rows;
  const float* pads;
  const float* stacks;
  bool has_pad_map;
  bool apply_gain;
  bool use_sub_threshold;
  ByCharge<float*> charges;

  KOKKOS_INLINE_FUNCTION void operator()(int item, int& first_bad) const {
    const int begin = item * packs_per_item * lane_count;
    const int count = min(packs_per_item, divide_up(clusters.row.extent_int(0) - begin, lane_count));
    const auto first = [=](int pack) { return begin + pack * lane_count; };
    const auto exists = [=](int pack) { return pack >= 0 && pack < count; };
    Ring<Records, pad_wait> records;
    Ring<Pack<Correction>, cell_wait> packs;
    for (int newest = 0; newest < count + pad_wait + cell_wait; ++newest) {
      const int middle = newest - pad_wait;
      const int oldest = middle - cell_wait;
      if (exists(newest)) first_bad = min(first_bad, find_records(first(newest), records[newest]));
      if (exists(middle)) calibrate(first(middle), records[middle], packs[middle]);
      if (exists(newest)) request_pads(records[newest]);
      if (exists(oldest)) finish(first(oldest), packs[oldest], packs[min(middle, count - 1)]);
    }
  }

  template <class T>
  [[nodiscard]] KRECO_INLINE auto read(const View<const T*>& column, int first) const {
    return load_within(column.data(), first, clusters.row.extent_int(0));
  }

  /// A host's own prefetcher does not keep up with so many columns.
  KRECO_INLINE void request_rows(int first) const {
    constexpr int rows_ahead = 128;
    if (first % floats_per_cache_line != 0 || clusters.row.extent_int(0) - first <= rows_ahead) return;
    prefetch(charges[0] + first + rows_ahead);
    prefetch(charges[1] + first + rows_ahead);
    request(first + rows_ahead, clusters.sector, clusters.row, clusters.pad, clusters.q_tot, clusters.q_max,
            clusters.snp, clusters.tgl, clusters.z, clusters.rel_time, clusters.sub_threshold);
  }

  template <class... Columns>
  KRECO_INLINE static void request(int row, const Columns&... columns) {
    (prefetch(columns.data() + row), ...);
  }

  KRECO_INLINE static Mask is_index(Ints value, int count) { return value > -1 && value < count; }
  KRECO_INLINE static Floats nearest_pad(Floats pad) { return floor(pad + 0.5f); }

  /// Returns the first row with an integer out of range, if any.
  KRECO_STEP int find_records(int first, Records& records) const {
    request_rows(first);
    const Ints sector = read(clusters.sector, first);
    const Ints row = read(clusters.row, first);
    const Mask is_valid =
        is_index(sector, sector_count) && is_index(row, row_count) && is_index(read(clusters.sub_threshold, first), 2);
    const Ints safe_sector = select(is_valid, sector, 0);
    store(records.row.data(), select(is_valid, row, 0) * int{row_entry::size});
    store(records.stack.data(), (safe_sector * int{stack_count} + stack_of(row)) * int{stack_entry::size});
    keep_in_memory(records);
    const LaneRows<4> constants([&](int lane) { return rows + records.row[lane]; });
    const Floats pad = min(max(nearest_pad(read(clusters.pad, first)), 0.0f), constants[row_entry::last_pad]);
    const Ints number = safe_sector * int{pads_per_sector} + to_int(constants[row_entry::first_pad] + pad);
    store(records.pad.data(), has_pad_map ? pad_record(number) : Ints(0));
    if (!any(!is_valid)) return std::numeric_limits<int>::max();
    return first + lowest_bit(lane_bits(!is_valid));
  }

  KRECO_INLINE void request_pads(const Records& records) const {
    for (const int record : records.pad) prefetch(pads + record);
  }

  KRECO_STEP void calibrate(int first, const Records& records, Pack<Correction>& pack) const {
    const Array<Floats, 4> row =
        LaneRows<4>([&](int lane) { return rows + records.row[lane] + row_entry::second_half; }).fetch();
    const LaneRows<4> map([&](int lane) { return pads + records.pad[lane]; });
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
    correction.locate({{TopologyPoint{abs(z), slope, abs(snp), map[pad_entry::threshold], raw_charge},
                        TopologyPoint{abs(z), slope, abs(snp), abs(pad - nearest_pad(pad)), rel_time}},
                       cos2,
                       to_int(row[row_entry::region]),
                       {row[row_entry::scale_tot], row[row_entry::scale_max]}},
                      pack.located);

    const Floats dip = min(abs(tgl), row[row_entry::tgl_limit]);
    const Floats r_tot = stack_factor(stacks + stack_entry::tot, records.stack, dip, snp);
    const Floats r_max = stack_factor(stacks + stack_entry::max, records.stack, dip, snp);

    const Mask is_live = is_finite(pad) && residual_gain > 0.0f;
    const Mask is_measured = read(clusters.sub_threshold, first) == 0;
    const Mask is_good = is_live && is_measured && is_finite(snp) && is_finite(tgl) && is_finite(z) &&
                         is_finite(rel_time) && r_tot > 0.0f && r_max > 0.0f;
    pack.charge = apply_gain ? ByCharge<Floats>{q_tot / gain, q_max / gain} : ByCharge<Floats>{q_tot, q_max};
    pack.divisor = {where(is_good, r_tot * residual_gain), r_max * residual_gain};
    pack.mark = select(is_live && !is_measured, Floats(use_sub_threshold ? sub_threshold_mark : rejected_mark),
                       Floats(rejected_mark));
  }

  KRECO_INLINE static Floats stack_factor(const float* records, const PerLane<int>& stack, Floats dip, Floats snp) {
    const Array<Floats, 8> b = LaneRows<8>([&](int lane) { return records + stack[lane]; }).fetch();
    const Floats in_dip = fma(fma(fma(fma(b[4], dip, b[3]), dip, b[2]), dip, b[1]), dip, b[0]);
    return fma(fma(b[7], dip, fma(b[6], snp, b[5])), snp, in_dip);
  }

  KRECO_INLINE void finish(int first, const Pack<Correction>& pack, const Pack<Correction>& upcoming) const {
    const ByCharge<Floats> factor = correction.factors(pack.located, upcoming.located);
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
    const Correct<Correction> kernel{correction,
                                     clusters,
                                     calibration.rows.data(),
                                     calibration.pads.data(),
                                     calibration.stacks.data(),
                                     calibration.has_pad_map,
                                     parameters.apply_gain,
                                     parameters.use_sub_threshold,
                                     charges};
    const HeavyRange items(exec, 0, divide_up(count, kernel.packs_per_item * lane_count));
    Kokkos::parallel_reduce("kreco::dedx::correct", items, kernel, Kokkos::Min<int>(first_bad));
  };

  const polynomials::PolynomialSet<float>& topology = calibration.topology;
  if (parameters.topology != Topology::polynomial) {
    launch(PathLength{parameters.topology == Topology::path_length});
  } else if (calibration.precise_topology.size() > 0) {
    launch(OwnGrids<double>{calibration.precise_topology.on_device().data()});
  } else if (calibration.shared_grids && topology[0].has_form<polynomials::Cubic5>()) {
    launch(SharedGrid<polynomials::Cubic5>(topology, *calibration.shared_grids));
  } else if (calibration.shared_grids && topology[0].has_form<polynomials::Quartic5>()) {
    launch(SharedGrid<polynomials::Quartic5>(topology, *calibration.shared_grids));
  } else {
    launch(OwnGrids<float>{topology.on_device().data()});
  }
  if (first_bad < count) refuse_cluster(exec, clusters, first_bad);
}

}  // namespace kreco::dedx
