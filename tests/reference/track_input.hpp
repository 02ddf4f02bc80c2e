#pragma once

// Simulated pixel events as the Views that the track fit takes.

#include "kreco/simulation/tracks/simulation.hpp"
#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tracks/data.hpp"

namespace kreco::reference {

using PixelEvents = std::vector<simulation::PixelEvent>;
using TrackHits = std::vector<simulation::PixelHit>;

inline PixelEvents simulate_pixels(const simulation::TrackSettings& settings, int events, std::uint64_t seed = 1) {
  const simulation::PixelDetector detector = simulation::make_pixel_detector(settings.detector);
  PixelEvents all(events);
  for (int event = 0; event < events; ++event) all[event] = simulate_pixel_event(detector, settings, seed, event);
  return all;
}

/// Each track's hits, from events as the simulation numbers them.
inline std::vector<TrackHits> hits_by_track(const PixelEvents& events) {
  std::vector<TrackHits> tracks;
  for (const simulation::PixelEvent& event : events) {
    for (const simulation::TrackLink& link : event.links) {
      if (link.order == 0) tracks.emplace_back();
      tracks.back().push_back(event.hits[link.hit]);
    }
  }
  return tracks;
}

/// An event of these tracks, which share no hit.
inline simulation::PixelEvent event_of(const std::vector<TrackHits>& tracks) {
  simulation::PixelEvent event;
  for (int track = 0; const TrackHits& hits : tracks) {
    for (int order = 0; simulation::PixelHit hit : hits) {
      hit.hit = static_cast<int>(event.hits.size());
      event.hits.push_back(hit);
      event.links.push_back({0, track, hit.hit, order++});
    }
    ++track;
  }
  return event;
}

struct FitInput {
  tracks::Hits hits;
  tracks::Candidates candidates;
};

inline FitInput to_device(const PixelEvents& events, bool global_errors) {
  using Hit = simulation::PixelHit;
  using Link = simulation::TrackLink;
  std::vector<Hit> hits;
  std::vector<Link> links;
  std::vector<int> hit_offsets{0};
  std::vector<int> link_offsets{0};
  for (const simulation::PixelEvent& event : events) {
    hits.insert(hits.end(), event.hits.begin(), event.hits.end());
    links.insert(links.end(), event.links.begin(), event.links.end());
    hit_offsets.push_back(static_cast<int>(hits.size()));
    link_offsets.push_back(static_cast<int>(links.size()));
  }
  return {{copy_to_device<int>("offsets", hit_offsets), column_of(hits, &Hit::hit), column_of(hits, &Hit::x),
           column_of(hits, &Hit::y), column_of(hits, &Hit::z),
           global_errors ? column_of(hits, &Hit::cov) : View<const float* [6]>(), column_of(hits, &Hit::module),
           column_of(hits, &Hit::var_u), column_of(hits, &Hit::var_v)},
          {copy_to_device<int>("offsets", link_offsets), column_of(links, &Link::track), column_of(links, &Link::hit),
           column_of(links, &Link::order)}};
}

}  // namespace kreco::reference
