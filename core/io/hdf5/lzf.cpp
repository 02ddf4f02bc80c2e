#include "kreco/core/io/hdf5/lzf.hpp"

#include <algorithm>
#include <cerrno>
#include <limits>

#include <hdf5.h>
extern "C" {
#include <lzf.h>
}

namespace kreco::io::hdf5 {
namespace {

/// Replaces a chunk by its unpacked bytes, and returns their number, or 0 on failure.
std::size_t unpack_chunk(unsigned /*flags*/, std::size_t settings, const unsigned* values, std::size_t bytes,
                         std::size_t* capacity, void** chunk) {
  // Three packed bytes give at most 264.
  const std::size_t most = std::min<std::size_t>(88 * bytes, std::numeric_limits<unsigned>::max());
  if (most < bytes || bytes == 0) return 0;
  // h5py's third setting is the chunk's size. That is too small for a table with texts, whose stored form is larger.
  for (std::size_t size = settings > 2 ? std::max<std::size_t>(values[2], bytes) : bytes;; size *= 2) {
    size = std::min(size, most);
    void* const plain = H5allocate_memory(size, false);
    if (plain == nullptr) return 0;
    const unsigned unpacked = lzf_decompress(*chunk, static_cast<unsigned>(bytes), plain, static_cast<unsigned>(size));
    if (unpacked > 0) {
      H5free_memory(*chunk);
      *chunk = plain;
      *capacity = size;
      return unpacked;
    }
    const bool needs_room = errno == E2BIG && size < most;
    H5free_memory(plain);
    if (!needs_room) return 0;
  }
}

}  // namespace

void add_lzf() {
  constexpr H5Z_filter_t lzf = 32000;
  const H5Z_class2_t reading_only{H5Z_CLASS_T_VERS, lzf, 0, 1, "lzf", nullptr, nullptr, unpack_chunk};
  if (H5Zfilter_avail(lzf) <= 0) H5Zregister(&reading_only);
}

}  // namespace kreco::io::hdf5
