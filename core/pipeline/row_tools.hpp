#pragma once

// Small passes over a table's rows, which several stages need.

#include <array>
#include <atomic>
#include <mutex>
#include <string>

#include "kreco/core/pipeline/batch.hpp"
#include "kreco/core/pipeline/stage.hpp"

namespace kreco {

/// Numbers each event's rows from 0.
void number_rows(const Exec& exec, const std::string& label, const Offsets& events, const View<int*>& numbers);

/// Throws a RowError for the first row whose value in an int32 column has occurred before in its event. Only a table
/// that was read is checked.
void require_unique_in_event(const Batch& batch, const Columns& table, const std::string& column);

/// Adds up N counts over all batches. They stay on the device until they are read, so that no batch waits for them.
template <int N>
class Tally {
 public:
  explicit Tally(std::string label) : label_(std::move(label)) {}

  /// count(row) gives an Array<int, N>.
  template <class CountRow>
  void add(const Exec& exec, std::size_t rows, const CountRow& count) {
    std::call_once(allocation_, [&] { sums_ = View<std::uint64_t*>(Kokkos::view_alloc(exec, label_), N); });
    rows_ += rows;
    // A host vectorises the loop over a stretch, and a device needs many stretches.
    constexpr int stretch = runs_on_host ? 8192 : 32;
    const int end = static_cast<int>(rows);
    const View<std::uint64_t*> sums = sums_;
    Kokkos::parallel_for(
        label_, Range(exec, 0, divide_up(end, stretch)), KOKKOS_LAMBDA(int number) {
          Array<int, N> own{};
          const int first = number * stretch;
          const int last = first + Kokkos::min(end - first, int{stretch});
          for (int row = first; row < last; ++row) {
            const Array<int, N> counts = count(row);
            KRECO_UNROLL
            for (int k = 0; k < N; ++k) own[k] += counts[k];
          }
          for (int k = 0; k < N; ++k) {
            if (own[k] > 0) Kokkos::atomic_add(&sums(k), static_cast<std::uint64_t>(own[k]));
          }
        });
  }

  /// All that were looked at.
  [[nodiscard]] std::size_t rows() const { return rows_; }

  /// Waits for the device.
  [[nodiscard]] std::array<std::uint64_t, N> sums() const {
    std::array<std::uint64_t, N> copy{};
    if (sums_.is_allocated()) Kokkos::deep_copy(HostView<std::uint64_t>(copy.data(), N), sums_);
    return copy;
  }

 private:
  std::string label_;
  View<std::uint64_t*> sums_;
  std::once_flag allocation_;
  std::atomic_size_t rows_ = 0;
};

/// Few tracks start beyond this z, in cm. If most do, the lengths are in mm.
inline constexpr float luminous_half_length = 15.0f;

inline Count far_tracks(std::size_t far, std::size_t all) {
  return {"", far, all, Warn::if_most, "tracks have a z0 beyond 15 cm. Are the lengths in mm? They must be in cm"};
}

/// For a Tally: 1 if all hold. It has no branch, so that a host can vectorise it.
template <class... Conditions>
KRECO_INLINE int one_if(Conditions... conditions) {
  return (static_cast<int>(conditions) & ...);
}

}  // namespace kreco
