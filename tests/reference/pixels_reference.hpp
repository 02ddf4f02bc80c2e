#pragma once

// The hit finder as docs/pixels.md describes it: a flood fill, and positions in double precision.

#include <map>
#include <vector>

#include "kreco/pixels/parameters.hpp"
#include "kreco/simulation/pixels/digitiser.hpp"

namespace kreco::reference {

using PixelRows = std::vector<simulation::FiredPixel>;

struct PlainAxisHit {
  double position;
  double variance;
  int size;
  bool is_at_switch;  ///< the expected width is so near one pitch that rounding decides which formula applies
};

struct PlainHit {
  int module;
  std::int64_t charge;
  std::array<double, 3> position;
  PlainAxisHit u;
  PlainAxisHit v;
};

struct PlainHits {
  std::vector<PlainHit> hits;
  std::vector<int> pixel_hit;
  int cut_clusters = 0;
  int bad = 0;
  int masked = 0;
  int saturated = 0;
  int repeated = 0;
};

class PlainHitFinder {
 public:
  PlainHitFinder(const pixels::Parameters& parameters, const pixels::Conditions& conditions);

  /// It drops bad pixels, whatever the parameters say.
  [[nodiscard]] PlainHits run(const PixelRows& event) const;

 private:
  using Place = std::array<int, 3>;  ///< the module, the column, and the row or its block

  struct Design {
    pixels::Sensor sensor;
    std::array<std::vector<double>, 2> edges;
  };

  struct Cell {
    std::int64_t charge = 0;
    std::vector<int> rows;  ///< of the input
  };

  using Cells = std::map<Place, Cell>;

  Cells calibrate(const PixelRows& event, PlainHits& result) const;
  [[nodiscard]] PlainHit locate(const Cells& cluster) const;

  pixels::Parameters parameters_;
  std::map<int, Design> designs_;
  std::map<int, pixels::Module> modules_;
  std::map<Place, pixels::Gain> gains_;
};

}  // namespace kreco::reference
