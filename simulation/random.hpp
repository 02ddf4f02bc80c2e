#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace kreco::simulation {

/// The random numbers of one event. They depend on the seed and the event alone: not on what else is simulated, nor on
/// the system. C++ defines the engine's bits, but leaves the distributions and std::shuffle to each library.
/// Two draws must not share an expression, outside a list in braces, since the compiler would choose their order.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t event);

  double uniform(double from, double to) { return from + (to - from) * unit(); }
  bool chance(double probability) { return unit() < probability; }
  double normal(double mean, double sigma);
  double exponential(double mean);
  double gamma(double shape, double scale);
  /// Its time grows with the mean.
  int poisson(double mean);

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[engine_() % left]);
  }

  std::mt19937_64& engine() { return engine_; }

 private:
  /// From 0, and below 1.
  double unit() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  std::mt19937_64 engine_;
  double spare_normal_ = 0;
  bool has_spare_normal_ = false;
};

}  // namespace kreco::simulation
