// From clusters to the output: numbers them, orders their fractions, and sums energies and times.

#include <cstdint>
#include <utility>

#include "kreco/clusters/kernels/steps.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/math/lane_stores.hpp"

namespace kreco::clusters {
namespace {

/// Where a pack of a cluster's rows belong in the order of their channels.
KRECO_INLINE Ints rank_by_channel(const int* channels, int count, int first) {
  if (count > longest_unsorted) return lane_numbers() + first;
  const Ints own = load(channels + first);
  Ints rank = 0;
  for (int other = 0; other < count; ++other) rank = increment(rank, own > channels[other]);
  return rank;
}

/// The mean time of the hits that have one, by f E^2. In double precision, since E^2 t can leave the range of a float.
class MeanTime {
 public:
  KRECO_INLINE void add(const Member& member, float fraction) {
    const double weight = static_cast<double>(where(member.time != no_time, fraction * member.energy)) *
                          static_cast<double>(member.energy);
    weight_ += weight;
    moment_ += weight * static_cast<double>(member.time);
  }
  [[nodiscard]] KRECO_INLINE float value() const {
    return weight_ > 0 ? static_cast<float>(moment_ / weight_) : no_time;
  }

 private:
  double weight_ = 0;
  double moment_ = 0;
};

/// A member's part in a cluster.
struct Part {
  int member;
  float fraction;
};

struct FinishCluster {
  Batch batch;
  View<const int*> places;
  FractionLists lists;
  Clusters out;

  KOKKOS_INLINE_FUNCTION void operator()(int number) const {
    const Cluster& cluster = batch.clusters[places(number)];
    const Member& seed = batch.members[cluster.seed];
    Point offset{0.0f, 0.0f, 0.0f};
    if (cluster.is_split) {
      const FractionLists own = lists.of(cluster);
      write_hits(number, cluster, own.channel, [=](int k) { return Part{own.member[k], own.fraction[k]}; });
      offset = cluster.offset;
    } else {
      write_hits(number, cluster, batch.member_channel + cluster.seed,
                 [&](int k) { return Part{cluster.seed + k, 1.0f}; });
      if (cluster.n_hits > 1) offset = centroid_of_whole(&seed, cluster.n_hits);
    }
    const Point position = seed.position + offset;
    out.seed_channel(number) = batch.member_channel[cluster.seed];
    out.topo(number) = cluster.topo_channel;
    out.n_hits(number) = cluster.n_hits;
    out.x(number) = position.x;
    out.y(number) = position.y;
    out.z(number) = position.z;
  }

  /// Writes the fractions, and the sums over them.
  template <class PartAt>
  KRECO_INLINE void write_hits(int number, const Cluster& cluster, const int* channels, const PartAt& part_at) const {
    const int count = cluster.n_hits;
    int* const out_channels = &out.fractions.channel(cluster.first_row);
    float* const out_fractions = &out.fractions.fraction(cluster.first_row);
    for (int first = 0; first < count; first += lane_count) {
      const PerLane<int> rows = unpack(rank_by_channel(channels, count, first));
      for (int k = first; k < min(first + lane_count, count); ++k) {
        out_channels[rows[k - first]] = channels[k];
        out_fractions[rows[k - first]] = part_at(k).fraction;
      }
    }
    float energy = 0.0f;
    MeanTime time;
    for (int k = 0; k < count; ++k) {
      const Part part = part_at(k);
      energy += part.fraction * batch.members[part.member].energy;
      if (batch.has_times) time.add(batch.members[part.member], part.fraction);
    }
    out.energy(number) = energy;
    if (out.time.extent(0) > 0) out.time(number) = time.value();
  }

  KRECO_INLINE static Point centroid_of_whole(const Member* seed, int count) {
    Centroid<float> sum(log_weight(seed->scaled_energy));
    for (int k = 1; k < count; ++k) sum.add(log_weight(seed[k].scaled_energy), seed[k].position - seed->position);
    return sum.offset();
  }
};

void write_angles(const Exec& exec, const Clusters& out) {
  const int count = out.x.extent_int(0);
  Kokkos::parallel_for(
      "kreco::clusters::angles", Range(exec, 0, divide_up(count, lane_count)), KOKKOS_LAMBDA(int pack) {
        const int first = pack * lane_count;
        const Floats x = load_within(out.x.data(), first, count);
        const Floats y = load_within(out.y.data(), first, count);
        const Floats z = load_within(out.z.data(), first, count);
        store_first(&out.eta(first), asinh(z / sqrt(max(fma(x, x, y * y), 1e-30f))), count - first);
        store_first(&out.phi(first), atan2(y, x), count - first);
      });
}

}  // namespace

int count_fractions(const Exec& exec, const Batch& batch, const Offsets& hit_events, const Offsets& cluster_events,
                    const View<int*>& places, const View<int*>& offsets) {
  const int count = places.extent_int(0);
  if (count > 0) {
    Kokkos::parallel_for(
        "kreco::clusters::places", Range(exec, 0, hit_events.extent_int(0) - 1), KOKKOS_LAMBDA(int event) {
          const int shift = hit_events(event) - cluster_events(event);
          const int end = cluster_events(event + 1);
          for (int number = cluster_events(event); number < end; ++number) places(number) = number + shift;
        });
  }
  std::int64_t total = 0;
  Kokkos::parallel_scan(
      "kreco::clusters::count_fractions", Range(exec, 0, count + 1),
      KOKKOS_LAMBDA(int number, std::int64_t& sum, bool final) {
        if (final) offsets(number) = static_cast<int>(sum);
        if (number == count) return;
        Cluster& cluster = batch.clusters[places(number)];
        if (final) {
          cluster.number = number;
          cluster.first_row = static_cast<int>(sum);
        }
        sum += cluster.n_hits;
      },
      total);
  if (!std::in_range<int>(total)) {
    throw InputError(
        "a batch would have over 2^31 fractions. Lower launch.batch_events or raise clusters.min_fraction");
  }
  return static_cast<int>(total);
}

void finish(const Exec& exec, const Batch& batch, const View<int*>& places, const FractionLists& lists,
            const Clusters& clusters) {
  if (places.extent(0) == 0) return;
  Kokkos::parallel_for("kreco::clusters::finish", Range(exec, 0, places.extent_int(0)),
                       FinishCluster{batch, places, lists, clusters});
  write_angles(exec, clusters);
}

}  // namespace kreco::clusters
