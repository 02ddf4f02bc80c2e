#pragma once

#include "kreco/core/execution.hpp"

namespace kreco::pixels {

/// A batch of events, one row a fired pixel, in any order within an event. It is fastest if the rows of each module
/// are adjacent, as a detector reads them out.
struct Pixels {
  Offsets events;  ///< from 0 to the number of rows
  View<const int*> module;
  View<const int*> row;
  View<const int*> column;
  View<const int*> adc{};  ///< 1 for every pixel if it is empty
};

/// What a batch held that did not simply become a hit. All but the first count rows of Pixels.
struct Counts {
  int cut_clusters = 0;  ///< below `cluster_charge_min`
  int bad = 0;           ///< dropped under BadPixels::drop
  int masked = 0;        ///< dropped because their gain is 0
  int saturated = 0;     ///< given the largest charge
  int repeated = 0;      ///< every row of a pixel that has several

  bool operator==(const Counts&) const = default;
};

/// One row a hit. Within an event they are by rising `module`, then by the column and the row of their first pixel.
struct Hits {
  View<int*> events;  ///< offsets into the rows below
  View<int*> hit;     ///< from 0 in each event
  View<float*> x;     ///< cm
  View<float*> y;
  View<float*> z;
  View<int*> module;
  View<float*> var_u;  ///< cm^2
  View<float*> var_v;
  View<float*> charge;  ///< electrons
  View<int*> size_u;    ///< in pixels; negated at the sensor's edge
  View<int*> size_v;

  View<int*> pixel_hit{};  ///< with Parameters::links: the `hit` of each row of Pixels, or -1
  Counts counts{};
};

}  // namespace kreco::pixels
