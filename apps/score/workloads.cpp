// `kreco score --seconds 0` prints each checksum that differs from these. Renew one only if tests/score then passes,
// which holds the results against the references.

#include "kreco/apps/score/workloads.hpp"

#include <vector>

namespace kreco::apps {

std::span<const Workload> workloads() {
  static const std::string calorimeter = "{chain: {apps: [ecal, clusters]}, clusters: {preset: ecal}}";
  static const std::string tracker =
      "{chain: {apps: [pixels, candidates, tracks, vertices]}, tracks: {cleaning: likelihood},"
      " vertices: {pair_chi2_max: 6}}";

  static const Scenario frames{"ecal", 1, "", "474a51d6ffbf386a"};
  static const Scenario showers{"clusters", 2, "", "7b62f2ee3304b94e"};
  static const Scenario digitised_showers{"chain", 1, calorimeter, "e755ed0db1e1a532"};
  static const Scenario fired_pixels{"pixels", 1, "", "5db33d14cc3039f9"};
  static const Scenario hits{"candidates", 1, "", "3e2b698c29c96730"};
  static const Scenario candidates{"tracks", 2, "", "aee267321d446a52"};
  static const Scenario tracks{"vertices", 2, "simulation: {vertices: {pileup: 200}}", "a236419ebc6d5bc1"};
  static const Scenario tpc{"dedx", 1, "simulation: {dedx: {vertices: [3, 2, 2, 2, 3]}}", "a03eb3ec7d442db5"};

  static const std::vector<Workload> all{
      {"ecal", &frames, "ecal", "", "f4a1dcf4ca5606e9"},
      {"clusters", &showers, "clusters", "", "962efaa0f2e65da1"},
      {"ecal_chain", &digitised_showers, "chain", calorimeter, "17bdbabbdb8e4fd5"},
      {"pixels", &fired_pixels, "pixels", "", "3baf46c74c0300ae"},
      {"pixel_chain", &fired_pixels, "chain", tracker, "7e947d07ef515a3f"},
      {"candidates", &hits, "candidates", "", "b20fcf5a9d438893"},
      {"tracks", &candidates, "tracks", "", "080b1c9aa0b4a148"},
      {"riemann", &candidates, "tracks", "tracks: {method: riemann}", "cea250b48c32d87d"},
      {"vertices", &tracks, "vertices", "", "6b9554590f053c53"},
      {"mixture", &tracks, "vertices", "vertices: {clusterizer: mixture}", "e4a4e58d085127af"},
      {"dedx", &tpc, "dedx", "", "de822619a6acad0c"},
  };
  return all;
}

}  // namespace kreco::apps
