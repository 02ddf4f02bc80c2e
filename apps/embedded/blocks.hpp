#pragma once

// Memory for the columns of results. Fresh pages cost more than the copy into them, and malloc hands large blocks back
// to the system, so the latest blocks that were released are kept for the next call, up to 128 MiB.

#include <cstddef>
#include <memory>

namespace kreco::embedded {

/// From any thread.
void release_block(void* block) noexcept;

struct ReleaseBlock {
  void operator()(std::byte* block) const { release_block(block); }
};
using Block = std::unique_ptr<std::byte, ReleaseBlock>;

/// Gives a block, which may be null, room for so many bytes and not for many more. It keeps its contents.
void resize_block(Block& block, std::size_t bytes);

}  // namespace kreco::embedded
