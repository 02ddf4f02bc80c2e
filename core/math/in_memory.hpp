#pragma once

#include "kreco/core/execution.hpp"

namespace kreco {

/// Has a host's compiler store an object here, and load its parts again where they are needed. In long unrolled code
/// GCC would try to hold them all in registers, and then store each a second time to the stack.
template <class T>
KRECO_INLINE void keep_in_memory([[maybe_unused]] T& object) {
  KOKKOS_IF_ON_HOST((asm volatile("" : "+m"(object));))
}

}  // namespace kreco
