#pragma once

// The finder's steps, in order, and what they hand each other.

#include <limits>

#include "kreco/candidates/data.hpp"
#include "kreco/candidates/kernels/detector.hpp"
#include "kreco/core/teams/balance.hpp"

namespace kreco::candidates {

/// A usable hit, relative to the beam spot. It is a row of floats, so that a pack can load a row for each lane.
struct Site {
  enum Field : std::uint8_t { x, y, z, r, phi, size, module_bits, rank_bits, fields };

  Array<float, fields> row;

  [[nodiscard]] KRECO_INLINE int module() const { return bits_of(row[module_bits]); }
  /// The place of its id among those of its event.
  [[nodiscard]] KRECO_INLINE int rank() const { return bits_of(row[rank_bits]); }
};

/// Each event's sites, by layer and then by bin of azimuth. The columns repeat what the search for doublets reads.
struct Sites {
  Site* rows;
  float* r;
  float* z;
  float* phi;
  float* size;  ///< NaN where it is unknown, which no cut on sizes rejects
  int* z0_key;
  int* rank;
};

/// Where an event's sites begin, for each layer and bin of azimuth.
struct Bins {
  static constexpr int fewest = 8;

  int* starts;
  int per_layer;  ///< a power of two
  int shift;      ///< from an azimuth to its bin

  [[nodiscard]] KRECO_INLINE const int* of_layer(int layer) const { return starts + layer * per_layer; }

  /// The room that the events before one take. After its layers, each has a bin of unusable hits, and an end.
  static KRECO_INLINE std::size_t entries_before(std::size_t rows, std::size_t events, int layers) {
    return rows + events * (fewest * static_cast<std::size_t>(layers) + 2);
  }
};

/// Three sites of one event, inside out. Its doublets 0 and 1 lead from the site of that number to the next.
struct Triplet {
  /// Each site is doubled, and 1 is added if a chain may begin with its doublet.
  Array<int, 3> codes;

  [[nodiscard]] KRECO_INLINE int site(int number) const { return codes[number] >> 1; }
  [[nodiscard]] KRECO_INLINE int starts(int doublet) const { return codes[doublet] & 1; }
};

/// Of one event. More would overflow the numbers of its doublets.
inline constexpr std::uint64_t most_triplets = 1U << 28;
inline constexpr int no_row = std::numeric_limits<int>::max();

/// In each table of the result.
struct Rows {
  int links;
  int hits;
  int skipped;
};

/// The kernels leave an event's counts here, and between them the host gives it its places in memory.
struct EventState {
  int hits;
  int unusable_hits;
  int unknown_module_row;  ///< the first, or `no_row`
  int repeated_hit_row;
  float greatest_r;

  int triplets;  ///< it may exceed the room, but counting stops soon above the limit
  int triplet_room;
  std::size_t first_triplet;
  std::size_t graph_place;

  std::uint64_t candidates;  ///< it saturates
  std::uint64_t links;
  int roots;
  int used_hits;
  Rows first;
  bool skipped;
};

/// What the kernels know of one event. Sites count from its first.
struct Event {
  EventState* state;
  int first_row;
  int hits;
  Sites sites;
  Bins bins;
  int* rows_by_rank;
};

struct Batch {
  Offsets offsets;
  DetectorLayout detector;
  Sites sites;
  int* bin_starts;
  int* rows_by_rank;  ///< each event's rows, counted from its first, by rising id
  EventState* states;
  Triplet* triplets = nullptr;
  std::byte* graphs = nullptr;

  [[nodiscard]] KRECO_INLINE int events() const { return offsets.extent_int(0) - 1; }

  [[nodiscard]] KRECO_INLINE Event event(int number) const {
    const int first = offsets(number);
    const int hits = offsets(number + 1) - first;
    // About two hits a bin. Finer bins would spare few tests.
    int shift = 13;
    static_assert(Bins::fewest == 1 << (16 - 13));
    while (shift > 3 && 3 * std::int64_t{detector.layers} << (16 - shift) <= hits) --shift;
    return {states + number,
            first,
            hits,
            {sites.rows + first, sites.r + first, sites.z + first, sites.phi + first, sites.size + first,
             sites.z0_key + first, sites.rank + first},
            {bin_starts + Bins::entries_before(first, number, detector.layers), 1 << (16 - shift), shift},
            rows_by_rank + first};
  }
};

/// Ranks each event's hits by id, fills the sites and their bins, and begins the event's state.
void sort_hits(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Hits& hits, const Detector& detector,
               int largest_event, int triplets_per_hit);

/// Counts each event's triplets until they exceed `limit`, and stores those that it has room for, in any order.
void find_triplets(const Exec& exec, TeamKernel& kernel, const Batch& batch, int rows, int limit);

/// Numbers the triplets' doublets, applies the fishbone, and lists what can follow each doublet.
void link_doublets(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Parameters& parameters);

/// Counts each event's candidates, links and used hits, without walking any chain.
void count_chains(const Exec& exec, TeamKernel& kernel, const Batch& batch, int min_hits);

void write_chains(const Exec& exec, TeamKernel& kernel, const Batch& batch, const Hits& hits, const Rows& total,
                  const Candidates& found);

}  // namespace kreco::candidates
