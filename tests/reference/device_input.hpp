#pragma once

// Simulated events as the Views that the algorithms take.

#include <algorithm>
#include <vector>

#include "kreco/ecal/data.hpp"
#include "kreco/simulation/ecal/simulation.hpp"
#include "kreco/simulation/vertices/simulation.hpp"
#include "kreco/vertices/data.hpp"

namespace kreco::reference {

template <class Record, class T>
View<const T*> column_of(const std::vector<Record>& records, T Record::* member) {
  std::vector<T> values(records.size());
  std::ranges::transform(records, values.begin(), member);
  return copy_to_device<T>("column", values);
}

template <class Record, class T, std::size_t N>
View<const T* [N]> column_of(const std::vector<Record>& records, std::array<T, N> Record::* member) {
  const View<T* [N]> values("column", records.size());
  const auto on_host = Kokkos::create_mirror_view(values);
  for (std::size_t row = 0; row < records.size(); ++row) std::ranges::copy(records[row].*member, &on_host(row, 0));
  Kokkos::deep_copy(values, on_host);
  return values;
}

inline ecal::Digis to_device(const std::vector<simulation::SimulatedFrame>& frames) {
  using Frame = simulation::SimulatedFrame;
  return {column_of(frames, &Frame::channel), column_of(frames, &Frame::adc), column_of(frames, &Frame::gain)};
}

using TrackEvents = std::vector<std::vector<simulation::SimulatedTrack>>;

inline TrackEvents simulate_tracks(const simulation::CollisionSettings& settings, int events, std::uint64_t seed = 1) {
  TrackEvents all(events);
  for (int event = 0; event < events; ++event) {
    all[event] = simulation::simulate_collisions(settings, seed, event).tracks;
  }
  return all;
}

inline vertices::Tracks to_device(const TrackEvents& events) {
  using Track = simulation::SimulatedTrack;
  std::vector<Track> rows;
  std::vector<int> offsets{0};
  for (const std::vector<Track>& event : events) {
    rows.insert(rows.end(), event.begin(), event.end());
    offsets.push_back(static_cast<int>(rows.size()));
  }
  return {copy_to_device<int>("offsets", offsets), column_of(rows, &Track::track), column_of(rows, &Track::z0),
          column_of(rows, &Track::z0_error),       column_of(rows, &Track::pt),    column_of(rows, &Track::n_hits),
          column_of(rows, &Track::quality)};
}

/// A View's entries, row after row.
template <class Source>
auto to_host(const Source& source) {
  using T = typename Source::non_const_value_type;
  std::vector<T> values(source.size());
  Kokkos::deep_copy(HostView<T>(values.data(), values.size()), View<const T*>(source.data(), source.size()));
  return values;
}

}  // namespace kreco::reference
