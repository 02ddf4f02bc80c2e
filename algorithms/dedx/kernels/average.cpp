// From corrected charges to a track's ten means and its counts. A host's thread takes a track in each lane.
// On a GPU a squad takes a track: first a stack for each thread, and then the whole track together.

#include "kreco/dedx/kernels/truncated_mean.hpp"

namespace kreco::dedx {
namespace {

struct AverageSpace {
  ByCharge<Floats>* rows;  ///< pack after pack, and stack after stack

  KRECO_INLINE AverageSpace(Arena& arena, int length) : rows(arena.take<ByCharge<Floats>>(length)) {}
};

struct Average {
  View<const TrackRows*> tracks;
  const int* order;
  int rows_in_batch;
  ByCharge<float*> charges;  ///< with a pack to spare
  int truncate_low;
  int truncate_high;
  int packs_per_team;
  EnergyLoss result;

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const SegmentMemory& memory) const {
    const int first = team.league_rank() * packs_per_team * lane_count;
    const int packs = min(packs_per_team, divide_up(tracks.extent_int(0) - first, lane_count));
    // A pack is no longer than its tracks together, so it can begin at the offset of their rows.
    const auto start_of = [&](int pack) { return tracks(first + pack * lane_count).first[0] - tracks(first).first[0]; };
    const int length = start_of(packs - 1) + pack_length(first + (packs - 1) * lane_count, tracks);
    const auto space = memory.carve<AverageSpace>(tracks(first).first[0], length);
    if constexpr (takes_device_routes) {
      // A squad beyond the last track finds no rows, and only keeps step.
      const Squad squad(team, reinterpret_cast<Squad::Tray*>(memory.fixed));
      const int pack = team.team_rank() / squad.size;
      average_pack(first + pack * lane_count, space.rows + start_of(min(pack, packs - 1)), squad);
    } else {
      for_each(team, packs,
               [&](int pack) { average_pack(first + pack * lane_count, space.rows + start_of(pack), OneThread{}); });
    }
  }

  template <class Threads>
  KRECO_INLINE void average_pack(int first, ByCharge<Floats>* rows, const Threads& threads) const {
    const auto write = [&](const auto& body) {
      for (int lane = 0; lane < min(lane_count, tracks.extent_int(0) - first); ++lane) body(first + lane, lane);
    };
    if (!takes_device_routes) request_charges(first);

    Spread all{0, {infinity, infinity}, {0.0f, 0.0f}};
    const int first_stack = threads.member * stack_count / threads.size;
    int start = 0;
    for (int stack = 0; stack < first_stack; ++stack) start += stack_length(stack, first, tracks);
    for (int stack = first_stack; stack < first_stack + stack_count / threads.size; ++stack) {
      const ChargeColumn<> column{rows + start, stack_length(stack, first, tracks)};
      start += column.size;
      if (lane_count == 1 || !fetch_runs(column, first, stack)) fetch(column, first, stack);
      Spread spread = survey(column);
      const PerLane<int> measured = unpack(spread.count);
      const Ints filled = fill_sub_threshold(column, spread);
      spread.count = spread.count + filled;
      const ByCharge<PerLane<float>> means = mean(column, spread);
      write([&](int track, int lane) {
        result.stack_tot(track, stack) = means[0][lane];
        result.stack_max(track, stack) = means[1][lane];
        result.n_clusters(track, stack) = measured[lane];
        result.n_sub_threshold(track, stack) = unpack(filled)[lane];
      });
      all = all + spread;
    }

    all = threads.join(all, [](const Spread& a, const Spread& b) { return a + b; });
    const int length = threads.size == 1 ? start : pack_length(first, tracks);
    const int part = divide_up(length, threads.size);
    const int skipped = min(threads.member * part, length);
    const ByCharge<PerLane<float>> means = mean<Threads>({rows + skipped, min(part, length - skipped), threads}, all);
    if (threads.member > 0) return;
    write([&](int track, int lane) {
      result.track(track) = tracks(track).id;
      result.dedx_tot(track) = means[0][lane];
      result.dedx_max(track) = means[1][lane];
      result.n_rejected(track) =
          tracks(track).first[int{stack_count}] - tracks(track).first[0] - unpack(all.count)[lane];
    });
  }

  /// A track's rows are mostly adjacent, but too few for a host's own prefetcher.
  KRECO_INLINE void request_charges(int first) const {
    const int end = tracks(min(first + lane_count, tracks.extent_int(0)) - 1).first[int{stack_count}];
    for (int place = tracks(first).first[0]; place < end; place += floats_per_cache_line / 2) {
      prefetch(charges[0] + order[place]);
      prefetch(charges[1] + order[place]);
    }
  }

  /// The same as fetch(), four rows at a time. False unless each lane's rows are adjacent in the input.
  [[nodiscard]] KRECO_STEP bool fetch_runs(const ChargeColumn<>& column, int first, int stack) const {
    if (first + lane_count > tracks.extent_int(0)) return false;
    PerLane<int> starts;
    PerLane<int> counts;
    for (int lane = 0; lane < lane_count; ++lane) {
      const TrackRows& track = tracks(first + lane);
      const int* const sources = order + track.first[stack];
      counts[lane] = track.first[stack + 1] - track.first[stack];
      starts[lane] = counts[lane] > 0 ? sources[0] : 0;
      // A stack's rows rise.
      if (counts[lane] > 0 && sources[counts[lane] - 1] != starts[lane] + counts[lane] - 1) return false;
      if (column.size > rows_in_batch - starts[lane]) return false;
    }
    const Ints count = load(counts.data());
    for (int q = 0; q < 2; ++q) {
      for (int row = 0; row < column.size; row += 4) {
        const LaneRows<4> four([&](int lane) { return charges[q] + row + starts[lane]; });
        KRECO_UNROLL
        for (int k = 0; k < 4; ++k) {
          if (row + k < column.size) column.rows[row + k][q] = select(count > row + k, four[k], rejected_mark);
        }
      }
    }
    return true;
  }

  KRECO_STEP void fetch(const ChargeColumn<>& column, int first, int stack) const {
    // A lone lane fills every row.
    for (int row = 0; lane_count > 1 && row < column.size; ++row) column.rows[row] = {rejected_mark, rejected_mark};
    auto* const cells = reinterpret_cast<ByCharge<PerLane<float>>*>(column.rows);
    const float* const tot = charges[0];
    const float* const peak = charges[1];
    for (int lane = 0; lane < min(lane_count, tracks.extent_int(0) - first); ++lane) {
      const TrackRows& track = tracks(first + lane);
      const int* const sources = order + track.first[stack];
      const int count = track.first[stack + 1] - track.first[stack];
      // All loads of a few rows come before their stores, so that they wait for memory together.
      constexpr int at_once = takes_device_routes ? 8 : 1;
      for (int row = 0; row < count; row += at_once) {
        Array<ByCharge<float>, at_once> values;
        KRECO_UNROLL
        for (int k = 0; k < at_once; ++k) {
          const int source = sources[min(row + k, count - 1)];
          values[k] = {tot[source], peak[source]};
        }
        KRECO_UNROLL
        for (int k = 0; k < at_once; ++k) {
          if (row + k == count) break;
          cells[row + k][0][lane] = values[k][0];
          cells[row + k][1][lane] = values[k][1];
        }
      }
    }
  }

  /// Of the measured clusters.
  KRECO_STEP static Spread survey(const ChargeColumn<>& column) {
    constexpr float largest = Kokkos::Experimental::finite_max_v<float>;
    const auto is_measured = [](Floats value, int) {
      return increment(Ints(0), value > sub_threshold_mark && value < rejected_mark);
    };
    return {column.sum(is_measured)[0], column.least_above({sub_threshold_mark, sub_threshold_mark}),
            column.most_up_to({largest, largest})};
  }

  /// Gives the sub-threshold rows the stack's least charges, or rejects them if it has no cluster. Returns those kept.
  KRECO_STEP static Ints fill_sub_threshold(const ChargeColumn<>& column, const Spread& measured) {
    const Ints marks = column.count_up_to({sub_threshold_mark, sub_threshold_mark})[0];
    if (!any(marks > 0)) return 0;
    for (int row = 0; row < column.size; ++row) {
      for (int q = 0; q < 2; ++q) column.rows[row][q] = max(column.rows[row][q], measured.least[q]);
    }
    return select(measured.count > 0, marks, 0);
  }

  template <class Threads>
  [[nodiscard]] KRECO_INLINE ByCharge<PerLane<float>> mean(const ChargeColumn<Threads>& column,
                                                           const Spread& spread) const {
    // In two parts, since the count times 128 may not fit.
    const auto rank = [&](int in_128ths) {
      return (spread.count >> 7) * in_128ths + (((spread.count & 127) * in_128ths) >> 7);
    };
    return column.truncated_mean(rank(truncate_low), rank(truncate_high), spread);
  }
};

}  // namespace

void average(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Groups& groups,
             const ByCharge<float*>& charges, const EnergyLoss& result) {
  const int threads = kernel.report().team_size;
  const int packs_per_team = threads / Squad::size_in(threads);
  const int rows = groups.order.extent_int(0);
  const std::int64_t longest_team = std::int64_t{groups.longest} * ((packs_per_team - 1) * lane_count + 1);
  kernel.launch_on_segments<AverageSpace>(
      exec, divide_up(groups.tracks.extent_int(0), packs_per_team * lane_count),
      static_cast<int>(std::min<std::int64_t>(longest_team, rows)), rows,
      Average{groups.tracks, groups.order.data(), rows, charges, parameters.truncate_low, parameters.truncate_high,
              packs_per_team, result},
      takes_device_routes ? threads * sizeof(Squad::Tray) : 0);
}

}  // namespace kreco::dedx
