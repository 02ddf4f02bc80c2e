#include "kreco/core/pipeline/row_tools.hpp"

#include <algorithm>
#include <bit>

#include "kreco/core/errors.hpp"

namespace kreco {
namespace {

bool is_rising(std::span<const int> ids) {
  // No early exit, so that the loop is vectorised.
  int falls = 0;
  for (std::size_t k = 1; k < ids.size(); ++k) falls += static_cast<int>(ids[k] <= ids[k - 1]);
  return falls == 0;
}

/// The place of the first id that has occurred before, or the number of ids.
std::size_t first_repeat(std::span<const int> ids) {
  if (is_rising(ids)) return ids.size();
  // A sparse hash table of places. The multiplier scatters consecutive ids evenly, so those never collide.
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  constexpr int vacant = -1;
  const auto bits = std::bit_width(4 * ids.size());
  thread_local std::vector<int> places;
  places.assign(std::size_t{1} << bits, vacant);
  for (std::size_t place = 0; place < ids.size(); ++place) {
    std::size_t slot = static_cast<std::uint64_t>(ids[place]) * golden_ratio >> (64 - bits);
    for (; places[slot] != vacant; slot = (slot + 1) & (places.size() - 1)) {
      if (ids[places[slot]] == ids[place]) return place;
    }
    places[slot] = static_cast<int>(place);
  }
  return ids.size();
}

/// On a host, the batch's own threads.
template <class Space>
Kokkos::DefaultHostExecutionSpace host_threads(const Space& exec) {
  if constexpr (std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace>) {
    return exec;
  } else {
    return {};
  }
}

}  // namespace

void number_rows(const Exec& exec, const std::string& label, const Offsets& events, const View<int*>& numbers) {
  Kokkos::parallel_for(
      label, Range(exec, 0, events.extent_int(0) - 1), KOKKOS_LAMBDA(int event) {
        int* const first = numbers.data() + events(event);
        const int rows = events(event + 1) - events(event);
        for (int row = 0; row < rows; ++row) first[row] = row;
      });
}

void require_unique_in_event(const Batch& batch, const Columns& table, const std::string& column) {
  const io::EventBatch* const read = table.as_read();
  if (read == nullptr) return;
  const std::span<const int> ids = read->table.column<int>(column);
  std::size_t row = 0;
  Kokkos::parallel_reduce(
      "kreco::pipeline::unique_ids",
      Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(host_threads(batch.exec), 0, read->events()),
      [&](std::size_t event, std::size_t& first) {
        const std::size_t begin = read->offsets[event];
        const std::size_t size = read->offsets[event + 1] - begin;
        const std::size_t repeat = first_repeat(ids.subspan(begin, size));
        if (repeat < size) first = std::min(first, begin + repeat);
      },
      Kokkos::Min<std::size_t, Kokkos::HostSpace>(row));
  if (row >= ids.size()) return;
  throw RowError(table.schema().name, row, column,
                 column + " " + std::to_string(ids[row]) + " is repeated in " + batch.event_of(table, row).text());
}

}  // namespace kreco
