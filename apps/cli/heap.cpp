#include "kreco/apps/cli/heap.hpp"

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "kreco/core/memory_advice.hpp"

namespace kreco::apps {

void use_huge_page_heap() {
#ifdef __GLIBC__
  constexpr int largest_on_heap = 32 << 20;  // anything larger is mapped by itself, and given back when it is freed
  constexpr int heap_bytes = 4 * largest_on_heap;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, largest_on_heap);
  mallopt(M_TRIM_THRESHOLD, 2 * heap_bytes);
  mallopt(M_TOP_PAD, heap_bytes);
  // This makes the heap grow by its padding, which takes no memory before it is used.
  void* const start = std::malloc(huge_page);
  if (start != nullptr) prefer_huge_pages(start, heap_bytes);
  std::free(start);
  mallopt(M_TOP_PAD, huge_page);
#endif
}

}  // namespace kreco::apps
