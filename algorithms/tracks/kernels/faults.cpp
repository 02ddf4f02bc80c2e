#include "kreco/tracks/kernels/faults.hpp"

#include <utility>

#include "kreco/core/errors.hpp"

namespace kreco::tracks {

void refuse_first_fault(const BatchIds& ids, const std::set<int>& modules) {
  using std::to_string;
  for (std::size_t event = 0; event + 1 < ids.hit_events.size(); ++event) {
    std::set<int> hits;
    for (int row = ids.hit_events[event]; row < ids.hit_events[event + 1]; ++row) {
      if (!hits.insert(ids.hit[row]).second) {
        throw RowError("hits", row, "hit", "hit " + to_string(ids.hit[row]) + " is repeated in its event");
      }
      if (!ids.module.empty() && !modules.contains(ids.module[row])) {
        throw RowError("hits", row, "module", "module " + to_string(ids.module[row]) + " is not in the table modules");
      }
    }
    std::set<std::pair<int, int>> links;
    for (int row = ids.link_events[event]; row < ids.link_events[event + 1]; ++row) {
      if (!hits.contains(ids.link_hit[row])) {
        throw RowError("candidates", row, "hit",
                       "hit " + to_string(ids.link_hit[row]) + " is not in this event's hits");
      }
      if (!links.emplace(ids.link_track[row], ids.link_order[row]).second) {
        throw RowError(
            "candidates", row, "order",
            "order " + to_string(ids.link_order[row]) + " is repeated in track " + to_string(ids.link_track[row]));
      }
    }
  }
  throw std::logic_error("tracks: the join failed on sound input");
}

}  // namespace kreco::tracks
