// What a framework needs of every algorithm: its own memory for results, conditions in common, and concurrent workers.

#include <thread>
#include <tuple>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>

#include "kreco/clusters/clusterer.hpp"
#include "kreco/dedx/estimator.hpp"
#include "kreco/ecal/reconstructor.hpp"
#include "kreco/tests/reference/clusters_input.hpp"
#include "kreco/tests/reference/tpc_input.hpp"
#include "kreco/tests/reference/track_input.hpp"
#include "kreco/tests/support/launches.hpp"
#include "kreco/tracks/fitter.hpp"
#include "kreco/vertices/finder.hpp"

namespace kreco::framework {
namespace {

using reference::to_device;

// Each case has three batches: two that differ, and an empty one. With conditions, it has two versions that give other
// results. columns() are those that a caller places, and offsets() the others.

struct Ecal {
  using Worker = ecal::Reconstructor;
  using Result = ecal::RecHits;

  simulation::EcalSimulator simulator{{.readout_fraction = 0.01f}, {}, 1};
  std::array<ecal::Digis, 3> batches{to_device(simulator.frames(0)), to_device(simulator.frames(1)), {}};

  [[nodiscard]] ecal::DeviceConditions conditions(int version) const {
    ecal::Conditions tables = simulator.conditions();
    for (ecal::Channel& channel : tables.channels) channel.intercalibration += to_float(version);
    return {{}, tables};
  }
  Result run(Worker& worker, const Exec& exec, int batch, const auto&... place) const {
    return worker.run(exec, batches[batch], place...);
  }
  static auto columns(Result& r) {
    return std::tie(r.channel, r.amplitude, r.energy, r.time, r.time_error, r.chi2, r.flags, r.bx_amplitude);
  }
  static auto offsets(Result& r) { return std::tie(r.frame); }
};

struct Clusters {
  using Worker = clusters::Clusterer;
  using Result = clusters::Clusters;

  reference::HitSample sample = reference::simulate_hits(clusters::Preset::hcal, {.pileup = 10}, 2);
  std::array<clusters::RecHits, 3> batches{to_device(sample.events), to_device(std::vector(1, sample.events[1])),
                                           to_device(std::vector<reference::HitEvent>())};

  [[nodiscard]] clusters::DeviceConditions conditions(int version) const {
    clusters::Conditions tables = sample.conditions;
    for (clusters::Channel& channel : tables.channels) channel.z += to_float(version);
    return {sample.parameters, tables};
  }
  Result run(Worker& worker, const Exec& exec, int batch, const auto&... place) const {
    return worker.run(exec, batches[batch], place...);
  }
  static auto columns(Result& r) {
    return std::tie(r.seed_channel, r.topo, r.energy, r.x, r.y, r.z, r.eta, r.phi, r.n_hits, r.time,
                    r.fractions.channel, r.fractions.fraction);
  }
  static auto offsets(Result& r) { return std::tie(r.events, r.fractions.clusters); }
};

struct Tracks {
  using Worker = tracks::Fitter;
  using Result = tracks::Tracks;

  std::array<reference::FitInput, 3> batches{to_device(reference::simulate_pixels({.pileup = 5}, 3), false),
                                             to_device(reference::simulate_pixels({.pileup = 5}, 2, 2), false),
                                             to_device(reference::PixelEvents(), false)};

  static tracks::DeviceConditions conditions(int version) {
    auto modules = simulation::make_pixel_detector(simulation::PixelPhase::phase1).modules;
    for (tracks::Module& module : modules) {
      if (version == 1) std::swap(module.u, module.v);
    }
    return {{}, modules};
  }
  Result run(Worker& worker, const Exec& exec, int batch, const auto&... place) const {
    return worker.run(exec, batches[batch].hits, batches[batch].candidates, place...);
  }
  static auto columns(Result& r) {
    return std::tie(r.track, r.n_hits, r.status, r.quality, r.phi, r.d0, r.q_over_pt, r.cot_theta, r.z0, r.cov,
                    r.z0_error, r.pt, r.eta, r.chi2_ndof);
  }
  static auto offsets(Result& r) { return std::tie(r.events); }
};

struct Vertices {
  using Worker = vertices::Finder;
  using Result = vertices::Vertices;

  std::array<vertices::Tracks, 3> batches{to_device(reference::simulate_tracks({.pileup = 30}, 3)),
                                          to_device(reference::simulate_tracks({.pileup = 30}, 2, 2)),
                                          to_device(reference::TrackEvents())};

  static vertices::Parameters conditions(int /*version*/) { return {}; }
  Result run(Worker& worker, const Exec& exec, int batch, const auto&... place) const {
    return worker.run(exec, batches[batch], place...);
  }
  static auto columns(Result& r) {
    return std::tie(r.z, r.z_error, r.chi2, r.ndof, r.n_tracks, r.sum_pt2, r.track_vertex);
  }
  static auto offsets(Result& r) { return std::tie(r.events); }
};

struct Dedx {
  using Worker = dedx::Estimator;
  using Result = dedx::EnergyLoss;

  dedx::Conditions tpc = simulation::simulate_tpc_conditions({.vertices = {2, 2, 2, 2, 2}}, 1);
  std::array<dedx::Clusters, 3> batches{to_device(reference::simulate_tpc(tpc, 3, 20)),
                                        to_device(reference::simulate_tpc(tpc, 2, 20, 2)),
                                        to_device(reference::TpcEvents())};

  [[nodiscard]] dedx::DeviceConditions conditions(int version) const {
    dedx::Conditions tables = tpc;
    tables.topology[0].scale += version;
    return {{}, tables};
  }
  Result run(Worker& worker, const Exec& exec, int batch, const auto&... place) const {
    return worker.run(exec, batches[batch], place...);
  }
  static auto columns(Result& r) {
    return std::tie(r.track, r.dedx_tot, r.dedx_max, r.stack_tot, r.stack_max, r.n_clusters, r.n_sub_threshold,
                    r.n_rejected);
  }
  static auto offsets(Result& r) { return std::tie(r.events); }
};

void for_each_column(const auto& columns, const auto& visit) {
  std::apply([&](auto&... column) { (visit(column), ...); }, columns);
}

using Bits = std::vector<std::vector<std::uint32_t>>;

template <class Case>
Bits bits_in(typename Case::Result result, const Exec& exec = {}) {
  Bits bits;
  for_each_column(std::tuple_cat(Case::columns(result), Case::offsets(result)), [&](const auto& column) {
    std::vector<std::uint32_t>& words = bits.emplace_back(column.size());
    Kokkos::deep_copy(exec, HostView<std::uint32_t>(words.data(), words.size()),
                      View<const std::uint32_t*>(reinterpret_cast<const std::uint32_t*>(column.data()), words.size()));
  });
  exec.fence();
  return bits;
}

/// Poisoned memory for a result like `model`. Column number `too_long` gets one row more.
template <class Case>
typename Case::Result memory_like(typename Case::Result model, int too_long = -1) {
  for_each_column(Case::offsets(model), [](auto& column) { column = {}; });
  int number = 0;
  for_each_column(Case::columns(model), [&]<class Column>(Column& column) {
    auto layout = column.layout();
    layout.dimension[0] += number++ == too_long ? 1 : 0;
    column = Column("placed", layout);
    Kokkos::deep_copy(View<std::uint32_t*>(reinterpret_cast<std::uint32_t*>(column.data()), column.size()), poison);
  });
  return model;
}

TEMPLATE_TEST_CASE("A result goes straight into the caller's Views", "[framework]", Ecal, Clusters, Tracks, Vertices,
                   Dedx) {
  using Result = typename TestType::Result;
  const TestType test;
  typename TestType::Worker worker(test.conditions(0));
  for (const int batch : {0, 2}) {
    Result own;
    const auto own_kernels = testing::watch([&] { own = test.run(worker, Exec(), batch); }).kernels;
    const Bits expected = bits_in<TestType>(own);
    Result memory = memory_like<TestType>(own);
    int calls = 0;
    const auto place = [&](auto...) {
      ++calls;
      return memory;
    };
    Result placed;
    CHECK(testing::watch([&] { placed = test.run(worker, Exec(), batch, place); }).kernels == own_kernels);
    CHECK(calls == 1);
    CHECK(bits_in<TestType>(placed) == expected);
    TestType::offsets(memory) = TestType::offsets(placed);
    CHECK(bits_in<TestType>(memory) == expected);

    for (int column = 0; column < int{std::tuple_size_v<decltype(TestType::columns(own))>}; ++column) {
      memory = memory_like<TestType>(own, column);
      CHECK_THROWS_AS(test.run(worker, Exec(), batch, place), InputError);
    }
  }
}

TEST_CASE("The caller may leave out the clusters' time only if the hits have none", "[framework]") {
  Clusters test;
  clusters::Clusterer clusterer(test.conditions(0));
  clusters::Clusters memory = memory_like<Clusters>(test.run(clusterer, Exec(), 0));
  memory.time = {};
  const auto place = [&](int, int) { return memory; };
  CHECK_THROWS_AS(test.run(clusterer, Exec(), 0, place), InputError);
  test.batches[0].time = {};
  const std::vector<float> energy = reference::to_host(test.run(clusterer, Exec(), 0, place).energy);
  CHECK(energy == reference::to_host(test.run(clusterer, Exec(), 0).energy));
}

TEMPLATE_TEST_CASE("Workers hold one copy of the conditions, which can be replaced", "[framework]", Ecal, Clusters,
                   Tracks, Dedx) {
  using Worker = typename TestType::Worker;
  const TestType test;
  const auto bits_from = [&](Worker& worker) { return bits_in<TestType>(test.run(worker, Exec(), 0)); };
  std::optional conditions(test.conditions(0));
  std::vector<Worker> workers;
  const auto add_workers = [&] {
    for (int count = 0; count < 2; ++count) workers.emplace_back(*conditions);
  };
  CHECK(testing::watch(add_workers).allocations == 0);
  const Bits before = bits_from(workers[0]);

  conditions = test.conditions(1);
  Worker fresh(*conditions);
  const Bits after = bits_from(fresh);
  REQUIRE(after != before);
  workers[0].set_conditions(*conditions);
  conditions.reset();
  CHECK(testing::watch([&] { CHECK(bits_from(workers[0]) == after); }).allocations == 0);
  CHECK(bits_from(workers[1]) == before);
}

TEMPLATE_TEST_CASE("Two workers at once give the bits of one", "[framework]", Ecal, Clusters, Tracks, Vertices, Dedx) {
  if (Exec().concurrency() < 2) SKIP("two instances need two threads");
  const TestType test;
  const auto conditions = test.conditions(0);
  typename TestType::Worker alone(conditions);
  const std::array expected{bits_in<TestType>(test.run(alone, Exec(), 0)),
                            bits_in<TestType>(test.run(alone, Exec(), 1))};
  REQUIRE(expected[0] != expected[1]);

#ifdef KOKKOS_ENABLE_OPENMP
  omp_set_max_active_levels(2);  // or Kokkos 5.2 gives the same instance twice, and the workers take turns
#endif
  const auto instances = Kokkos::Experimental::partition_space(Exec(), 1, 1);
  REQUIRE(instances[0] != instances[1]);
  std::array<int, 2> agreements{};
  constexpr int rounds = 40;
  const auto work = [&](int stream) {
    typename TestType::Worker worker(conditions);
    const Exec& exec = instances[stream];
    for (int round = 0; round < rounds; ++round) {
      const int batch = (round + stream) % 2;
      agreements[stream] += static_cast<int>(bits_in<TestType>(test.run(worker, exec, batch), exec) == expected[batch]);
    }
  };
  std::array threads{std::thread(work, 0), std::thread(work, 1)};
  for (std::thread& thread : threads) thread.join();
  CHECK(agreements == std::array{rounds, rounds});
}

}  // namespace
}  // namespace kreco::framework
