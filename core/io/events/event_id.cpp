#include "kreco/core/io/events/event_id.hpp"

#include <algorithm>

namespace kreco::io {

std::string EventId::text() const {
  return "event " + std::to_string(event) + (run ? " of run " + std::to_string(*run) : "");
}

bool SeenEvents::insert(const EventId& id) {
  auto& [rising, late] = by_run_[id.run];
  if (rising.empty() || id.event > rising.back().second) {
    if (rising.empty() || id.event > rising.back().second + 1) rising.emplace_back(id.event, id.event);
    rising.back().second = id.event;
    return true;
  }
  return !contains(id) && late.insert(id.event).second;
}

bool SeenEvents::contains(const EventId& id) const {
  const auto run = by_run_.find(id.run);
  if (run == by_run_.end()) return false;
  const auto& [rising, late] = run->second;
  const auto stretch = std::ranges::partition_point(rising, [&](const auto& ends) { return ends.second < id.event; });
  return stretch != rising.end() && (id.event >= stretch->first || late.contains(id.event));
}

}  // namespace kreco::io
