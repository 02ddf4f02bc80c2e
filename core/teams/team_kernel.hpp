#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>

#include "kreco/core/execution.hpp"
#include "kreco/core/launch_settings.hpp"
#include "kreco/core/teams/scratch.hpp"
#include "kreco/core/teams/team.hpp"

namespace kreco {

namespace detail {

/// Hands a kernel's body its memory.
template <class Body>
struct WithScratch {
  Body body;
  SegmentMemory memory;
  std::size_t fixed_bytes;
  std::size_t bytes;  ///< in all
  int level;

  KRECO_INLINE void operator()(const Team& team) const {
    SegmentMemory mine = memory;
    // A level that is not a constant would give a GPU's thread a stack.
    mine.fixed = static_cast<std::byte*>(level == 0 ? team.team_scratch(0).get_shmem_aligned(bytes, Arena::alignment)
                                                    : team.team_scratch(1).get_shmem_aligned(bytes, Arena::alignment));
    mine.scratch = mine.fixed + fixed_bytes;
    if constexpr (emulates_device) {
      auto* const words = reinterpret_cast<std::uint32_t*>(mine.fixed);
      for_each(team, static_cast<int>(bytes / sizeof poison), [&](int word) { words[word] = poison; });
    }
    body(team, mine);
  }
};

template <class Body>
struct BoundsOf {
  using Type = Kokkos::LaunchBounds<>;
};

template <class Body>
  requires requires { typename Body::Bounds; }
struct BoundsOf<Body> {
  using Type = typename Body::Bounds;
};

}  // namespace detail

/// Turns the user's settings for one team kernel into launches, and refuses those that the back end cannot run.
/// A body is called as body(team, SegmentMemory), and may name its launch bounds as a type `Bounds`.
class TeamKernel {
 public:
  /// `device_team_size` is what `auto` means on a GPU. On a host it means 1.
  TeamKernel(const std::string& app, const std::string& name, const LaunchSettings& launch, int device_team_size);

  /// Runs teams whose Space is sized by the team size, and carved by memory.carve<Space>(0, team_size).
  template <class Space, class Body>
  void launch(const Exec& exec, int teams, const Body& body) {
    const int threads = report_.team_size;
    run(exec, teams, body, {nullptr, threads, nullptr, 0}, 0, Arena::measure<Space>(threads));
  }

  /// Runs teams whose Space is sized by a segment: at most `largest` of the batch's `rows`.
  /// Each also gets `fixed_bytes` at SegmentMemory::fixed.
  template <class Space, class Body>
  void launch_on_segments(const Exec& exec, int teams, int largest, int rows, const Body& body,
                          std::size_t fixed_bytes = 0) {
    fixed_bytes = divide_up(fixed_bytes, Arena::alignment) * Arena::alignment;
    const std::size_t typical_bytes = Arena::measure<Space>(std::min(largest, rows / std::max(teams, 1)));
    const std::size_t limit = segment_scratch_limit(fixed_bytes, typical_bytes);
    SegmentMemory memory{nullptr, largest, nullptr, 0};
    while (Arena::measure<Space>(memory.capacity) > limit && memory.capacity > 1) {
      memory.capacity -= divide_up(memory.capacity, 32);
    }
    const std::size_t bytes = Arena::measure<Space>(memory.capacity);
    if (memory.capacity < largest) {
      // A larger segment needs no more bytes a row than this one.
      memory.overflow_per_row = divide_up(bytes, Arena::alignment * memory.capacity) * Arena::alignment;
      memory.overflow = overflow_.take(exec, memory.overflow_per_row * rows).data();
    }
    run(exec, teams, body, memory, fixed_bytes, fixed_bytes + bytes);
  }

  [[nodiscard]] const KernelReport& report() const { return report_; }

 private:
  template <class Body>
  void run(const Exec& exec, int teams, const Body& body, const SegmentMemory& memory, std::size_t fixed_bytes,
           std::size_t bytes) {
    using Policy =
        Kokkos::TeamPolicy<Exec, Kokkos::Schedule<Kokkos::Dynamic>, LightWeight, typename detail::BoundsOf<Body>::Type>;
    if (teams == 0) return;
    const int level = choose_level(bytes);
    const detail::WithScratch<Body> kernel{body, memory, fixed_bytes, bytes, level};
    // Scratch that grows is allocated anew, so it grows in few steps.
    const std::size_t reserved = level == 0 ? bytes + Arena::alignment : std::bit_ceil(bytes + Arena::alignment);
    const auto policy = [&](int team_size) {
      Policy result(exec, teams, team_size);
      result.set_scratch_size(level, Kokkos::PerTeam(reserved)).set_chunk_size(1);
      return result;
    };
    limit_team_size(policy(1).team_size_max(kernel, Kokkos::ParallelForTag{}));
    Kokkos::parallel_for(label_, policy(report_.team_size), kernel);
  }

  [[nodiscard]] std::size_t segment_scratch_limit(std::size_t fixed_bytes, std::size_t typical_bytes) const;
  int choose_level(std::size_t bytes);
  void limit_team_size(int most);

  std::string label_;
  KernelSettings settings_;
  KernelReport report_;
  Buffer<std::byte> overflow_;
};

/// The largest team that the back end runs. On a GPU a kernel's registers may lower it.
int largest_team();

/// Kokkos's scans on a GPU need a power of two.
constexpr bool is_team_shape(int size) {
  return !takes_device_routes || std::has_single_bit(static_cast<unsigned>(size));
}

/// The bytes of scratch that a team can have at level 0 or 1.
std::size_t scratch_limit(int level);

}  // namespace kreco
