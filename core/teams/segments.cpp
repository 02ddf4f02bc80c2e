#include "kreco/core/teams/segments.hpp"

#include <limits>

#include "kreco/core/errors.hpp"

namespace kreco {

int largest_segment(const Exec& exec, const std::string& label, const Offsets& offsets, std::size_t rows) {
  constexpr int invalid = std::numeric_limits<int>::max();
  const int last = offsets.extent_int(0) - 1;
  const int end = static_cast<int>(rows);
  int largest = invalid;
  if (last >= 0 && rows < invalid) {
    Kokkos::parallel_reduce(
        label, Range(exec, 0, last + 1),
        KOKKOS_LAMBDA(int segment, int& most) {
          const int begin = segment == 0 ? 0 : offsets(segment - 1);
          const int stop = offsets(segment);
          const bool valid =
              0 <= begin && begin <= stop && (segment > 0 || stop == 0) && (segment < last || stop == end);
          most = Kokkos::max(most, valid ? stop - begin : int{invalid});
        },
        Kokkos::Max<int>(largest));
  }
  if (largest == invalid) {
    throw InputError("event offsets must rise from 0 to the number of rows, " + std::to_string(rows));
  }
  return largest;
}

int counts_to_offsets(const Exec& exec, const std::string& label, const View<int*>& counts) {
  const int segments = counts.extent_int(0) - 1;
  int total = 0;
  Kokkos::parallel_scan(
      label, Range(exec, 0, segments + 1),
      KOKKOS_LAMBDA(int segment, int& sum, bool final) {
        const int count = segment < segments ? counts(segment) : 0;
        if (final) counts(segment) = sum;
        sum += count;
      },
      total);
  return total;
}

}  // namespace kreco
