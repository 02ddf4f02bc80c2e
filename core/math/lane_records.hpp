#pragma once

// Records of floats and ints, one to a lane. A record is a template over the two types: Record<float, int> lies in
// memory, and Record<Floats, Ints> is what the lanes see.

#include "kreco/core/math/lanes.hpp"

namespace kreco {

/// Lane n of the result is *record_of(n). A record's size is a multiple of 16 bytes.
template <template <class, class> class Record, class RecordOf>
KRECO_INLINE Record<Floats, Ints> load_records(const RecordOf& record_of) {
#ifdef KRECO_VECTOR_LANES
  const LaneRows<sizeof(Record<float, int>) / sizeof(float)> rows(
      [&](int lane) { return reinterpret_cast<const float*>(record_of(lane)); });
  return __builtin_bit_cast(Record<Floats, Ints>, rows.fetch());
#else
  return *record_of(0);
#endif
}

}  // namespace kreco
