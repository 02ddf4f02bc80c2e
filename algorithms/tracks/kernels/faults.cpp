#include "kreco/tracks/kernels/faults.hpp"

#include <set>
#include <unordered_map>
#include <utility>

#include "kreco/core/errors.hpp"

namespace kreco::tracks {

void refuse_first_fault(const BatchIds& ids, std::span<const Module> modules) {
  using std::to_string;
  std::unordered_map<int, std::size_t> module_rows;
  for (const Module& module : modules) module_rows.emplace(module.module, module_rows.size());
  const auto check_module = [&](int hit_row) {
    const int id = ids.module[hit_row];
    const auto entry = module_rows.find(id);
    if (entry == module_rows.end()) {
      throw RowError("hits", hit_row, "module", "module " + to_string(id) + " is not in the table modules");
    }
    if (const auto flaw = find_flaw(modules[entry->second])) {
      const RowError cause("modules", entry->second, flaw->column, flaw->complaint);
      throw RowError("hits", hit_row, "module", "module " + to_string(id) + " has bad axes. See " + cause.what());
    }
  };

  for (std::size_t event = 0; event + 1 < ids.hit_events.size(); ++event) {
    std::set<int> hits;
    for (int row = ids.hit_events[event]; row < ids.hit_events[event + 1]; ++row) {
      if (!hits.insert(ids.hit[row]).second) {
        throw RowError("hits", row, "hit", "hit " + to_string(ids.hit[row]) + " is repeated in its event");
      }
      if (!ids.module.empty()) check_module(row);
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
