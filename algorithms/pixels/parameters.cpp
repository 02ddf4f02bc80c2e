#include "kreco/pixels/parameters.hpp"

#include "kreco/core/errors.hpp"

namespace kreco::pixels {

void check(const Parameters& parameters) {
  for (const float coordinate : parameters.origin) require_finite("pixels.origin", coordinate);
}

}  // namespace kreco::pixels
