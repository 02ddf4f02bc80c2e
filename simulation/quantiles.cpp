#include "kreco/simulation/quantiles.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

namespace kreco::simulation {

double Quantiles::at(double fraction) const {
  if (keys_.empty()) return std::numeric_limits<double>::quiet_NaN();
  auto place = std::lround(fraction * static_cast<double>(keys_.size() - 1));
  std::uint32_t bin = 0;
  for (; place >= counts_[bin]; ++bin) place -= counts_[bin];
  std::vector<std::uint32_t> near;
  std::ranges::copy_if(keys_, std::back_inserter(near), [bin](std::uint32_t key) { return key >> fine_bits == bin; });
  std::ranges::nth_element(near, near.begin() + place);
  const std::uint32_t key = near[place];
  return std::bit_cast<float>(key >= sign ? key ^ sign : ~key);
}

}  // namespace kreco::simulation
