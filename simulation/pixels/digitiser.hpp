#pragma once

// From passages through sensors to fired pixels: ionisation, drift, diffusion, noise, threshold and ADC.

#include "kreco/simulation/pixels/crossings.hpp"

namespace kreco::simulation {

struct FiredPixel {
  std::uint64_t event = 0;
  int module = 0;
  int row = 0;
  int column = 0;
  int adc = 0;
};

class Digitiser {
 public:
  /// The geometry must outlive this object.
  Digitiser(const PixelGeometry& geometry, double noise_occupancy);

  /// By module, column and row.
  [[nodiscard]] std::vector<FiredPixel> digitise(std::uint64_t event, const std::vector<Crossing>& crossings,
                                                 Random& random) const;

 private:
  struct Deposit {
    std::array<int, 3> pixel;  ///< the module, the column and the row
    double electrons;
    bool is_noise = false;
  };

  void deposit(const Crossing& crossing, Random& random, std::vector<Deposit>& deposits) const;
  void add_noise(Random& random, std::vector<Deposit>& deposits) const;
  [[nodiscard]] int to_adc(int module_number, double electrons) const;

  const PixelGeometry& geometry_;
  double noise_occupancy_;
  std::vector<std::array<std::vector<double>, 2>> edges_;  ///< by sensor, along u and v
};

}  // namespace kreco::simulation
