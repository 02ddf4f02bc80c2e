#pragma once

#include <span>
#include <vector>

#include "kreco/tracks/parameters.hpp"

namespace kreco::tracks {

/// The ids of a batch, on the host. The kernels report only that a batch has a fault, and the host then finds it.
struct BatchIds {
  std::vector<int> hit_events;
  std::vector<int> hit;
  std::vector<int> module;  ///< empty if the fit needs no modules
  std::vector<int> link_events;
  std::vector<int> link_track;
  std::vector<int> link_hit;
  std::vector<int> link_order;
};

/// Throws a RowError for the first fault, event by event.
[[noreturn]] void refuse_first_fault(const BatchIds& ids, std::span<const Module> modules);

}  // namespace kreco::tracks
