#pragma once

// The vertex finder's results on the host, and events made to measure.

#include "kreco/simulation/random.hpp"
#include "kreco/tests/reference/device_input.hpp"
#include "kreco/vertices/finder.hpp"

namespace kreco::vertices {

using Event = std::vector<simulation::SimulatedTrack>;

struct Found {
  std::vector<int> events;
  std::vector<float> z;
  std::vector<float> z_error;
  std::vector<float> chi2;
  std::vector<float> sum_pt2;
  std::vector<int> n_tracks;
  std::vector<int> track_vertex;

  bool operator==(const Found&) const = default;
};

inline Found run(const Parameters& parameters, const Tracks& tracks, const LaunchSettings& launch = {}) {
  using reference::to_host;
  Finder finder(parameters, launch);
  const Vertices found = finder.run(Exec(), tracks);
  return {to_host(found.events),  to_host(found.z),        to_host(found.z_error),     to_host(found.chi2),
          to_host(found.sum_pt2), to_host(found.n_tracks), to_host(found.track_vertex)};
}

inline Found run(const Parameters& parameters, const reference::TrackEvents& events,
                 const LaunchSettings& launch = {}) {
  return run(parameters, reference::to_device(events), launch);
}

inline void add_vertex(Event& event, simulation::Random& random, double z, int tracks, float error) {
  for (int k = 0; k < tracks; ++k) {
    event.push_back({.track = static_cast<int>(event.size()),
                     .z0 = static_cast<float>(random.normal(z, error)),
                     .z0_error = error,
                     .pt = 1});
  }
}

}  // namespace kreco::vertices
