#pragma once

#include "kreco/tests/reference/device_input.hpp"
#include "kreco/tests/reference/waveform_reference.hpp"

namespace kreco::reference {

template <class T>
View<const T**> rows_on_device(const std::vector<Waveform>& frames, std::vector<T> Waveform::* member) {
  if (frames.empty() || (frames[0].*member).empty()) return {};
  const View<T**> rows("rows", frames.size(), (frames[0].*member).size());
  const auto on_host = Kokkos::create_mirror_view(rows);
  for (std::size_t row = 0; row < frames.size(); ++row) std::ranges::copy(frames[row].*member, &on_host(row, 0));
  Kokkos::deep_copy(rows, on_host);
  return rows;
}

inline ecal::Digis to_device(const std::vector<Waveform>& frames) {
  return {column_of(frames, &Waveform::channel),
          {},
          rows_on_device(frames, &Waveform::gain),
          rows_on_device(frames, &Waveform::adc)};
}

}  // namespace kreco::reference
