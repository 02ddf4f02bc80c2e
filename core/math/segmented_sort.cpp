#include "kreco/core/math/segmented_sort.hpp"

#include "kreco/core/math/lane_sort.hpp"

namespace kreco::detail {

#ifdef KRECO_X86_LANES
void sort_on_lanes(int* values, int count) {
  const LaneSort<most_sorted_on_lanes> sorted(count, [=](int first) { return load(values + min(first, count)); });
  for (int first = 0; first < count; first += lane_count) store(values + first, sorted.at(first));
}
#endif

}  // namespace kreco::detail
