#pragma once

#include <cstdint>
#include <random>

namespace kreco::simulation {

/// The random numbers of one event. They depend on the seed and the event alone, not on what else is simulated.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t event) {
    std::seed_seq words{seed & 0xffffffff, seed >> 32, event & 0xffffffff, event >> 32};
    engine_.seed(words);
  }

  double uniform(double from, double to) { return std::uniform_real_distribution<>(from, to)(engine_); }
  bool chance(double probability) { return uniform(0, 1) < probability; }
  double normal(double mean, double sigma) { return mean + sigma * unit_normal_(engine_); }
  double exponential(double mean) { return mean * std::exponential_distribution<>()(engine_); }
  double gamma(double shape, double scale) { return std::gamma_distribution<>(shape, scale)(engine_); }
  int poisson(double mean) { return mean > 0 ? std::poisson_distribution<>(mean)(engine_) : 0; }

  std::mt19937_64& engine() { return engine_; }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<> unit_normal_;
};

}  // namespace kreco::simulation
