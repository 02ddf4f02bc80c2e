#include "kreco/apps/embedded/blocks.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include <malloc.h>

#include "kreco/core/memory_advice.hpp"

namespace kreco::embedded {
namespace {

constexpr std::size_t least_spare_bytes = std::size_t{64} << 10;
constexpr std::size_t most_spare_bytes = std::size_t{128} << 20;

std::mutex spares_mutex;
std::array<void*, 64> spares{};  ///< the latest first, and null for none

bool suits(void* block, std::size_t bytes) {
  const std::size_t room = malloc_usable_size(block);
  return block != nullptr && room >= bytes && room - bytes <= bytes / 2;
}

void* take_spare(std::size_t bytes) {
  if (bytes < least_spare_bytes) return nullptr;
  const std::scoped_lock lock(spares_mutex);
  auto* const found = std::ranges::find_if(spares, [&](void* block) { return suits(block, bytes); });
  return found == spares.end() ? nullptr : std::exchange(*found, nullptr);
}

}  // namespace

void release_block(void* block) noexcept {
  const std::size_t room = malloc_usable_size(block);
  if (room >= least_spare_bytes && room <= most_spare_bytes) {
    const std::scoped_lock lock(spares_mutex);
    std::size_t total = 0;
    // Each moves one place back, as far as the first gap.
    for (void*& spare : spares) {
      if (block != nullptr) std::swap(spare, block);
      total += malloc_usable_size(spare);
      if (total > most_spare_bytes) std::free(std::exchange(spare, nullptr));
    }
  }
  std::free(block);
}

void resize_block(Block& block, std::size_t bytes) {
  if (!block) block.reset(static_cast<std::byte*>(take_spare(bytes)));
  if (suits(block.get(), bytes)) return;
  std::byte* const old = block.release();
  auto* const moved = static_cast<std::byte*>(std::realloc(old, std::max<std::size_t>(bytes, 1)));
  block.reset(moved != nullptr ? moved : old);
  if (moved == nullptr) throw std::bad_alloc();
  prefer_huge_pages(moved, bytes);
}

}  // namespace kreco::embedded
