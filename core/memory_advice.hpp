#pragma once

#include <cstddef>
#include <memory>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace kreco {

inline constexpr std::size_t huge_page = std::size_t{1} << 21;

/// Asks for huge pages for those that lie wholly in this host memory. They are mapped several times faster than small
/// ones, and found faster when they are read at random. All works without them too.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr) {
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace kreco
