#pragma once

// Simulated hits as the Views that the track finder takes.

#include "kreco/candidates/data.hpp"
#include "kreco/tests/reference/candidates_reference.hpp"
#include "kreco/tests/reference/device_input.hpp"

namespace kreco::reference {

inline std::vector<EventHits> simulate_hits(const simulation::HitSettings& settings, int events,
                                            std::uint64_t seed = 1) {
  const simulation::PixelDetector detector = simulation::make_pixel_detector(settings.tracks.detector);
  std::vector<EventHits> all(events);
  for (int event = 0; event < events; ++event) all[event] = simulate_hit_event(detector, settings, seed, event).hits;
  return all;
}

inline candidates::Hits to_device(const std::vector<EventHits>& events) {
  using Hit = simulation::FinderHit;
  using Base = simulation::PixelHit;
  EventHits rows;
  std::vector<int> offsets{0};
  for (const EventHits& event : events) {
    rows.insert(rows.end(), event.begin(), event.end());
    offsets.push_back(static_cast<int>(rows.size()));
  }
  const std::vector<Base> bases(rows.begin(), rows.end());
  return {copy_to_device<int>("offsets", offsets),
          column_of(bases, &Base::hit),
          column_of(bases, &Base::x),
          column_of(bases, &Base::y),
          column_of(bases, &Base::z),
          column_of(bases, &Base::module),
          column_of(rows, &Hit::size_v),
          column_of(bases, &Base::var_u),
          column_of(bases, &Base::var_v),
          column_of(bases, &Base::cov)};
}

}  // namespace kreco::reference
