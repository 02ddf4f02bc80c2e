#pragma once

#include <new>
#include <type_traits>

#include "kreco/core/execution.hpp"

namespace kreco::tracks {

/// A few packs of tracks that go through the steps of a fit together. On a host, the last operations of one
/// pack's step then overlap with the first of the next pack's, and the step's code stays in the cache.
template <int Most>
struct PackGroup {
  int count;

  template <class T>
  using Each = Array<T, std::size_t{Most}>;

  /// The results of step(k) for each pack k.
  template <class Step>
  KRECO_INLINE auto operator()(const Step& step) const {
    using Result = std::invoke_result_t<Step, int>;
    Each<Result> results;
    // An assignment would copy the result.
    KRECO_UNROLL_ON_DEVICE
    for (int k = 0; k < (Most == 1 ? 1 : count); ++k) new (&results[k]) Result(step(k));
    return results;
  }
};

}  // namespace kreco::tracks
