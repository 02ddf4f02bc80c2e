#include "kreco/core/io/hdf5/lzf.hpp"

namespace kreco::io {

// Each piece starts with 3 bits and 5 bits. If the 3 are 0, the 5 count bytes that follow as they are. Otherwise the
// piece repeats earlier output: the 3 give the length, to which a byte adds if they are 7, and the 5 with one more byte
// the distance.
std::optional<std::vector<std::uint8_t>> unpack_lzf(std::span<const std::uint8_t> packed) {
  std::vector<std::uint8_t> plain;
  while (!packed.empty()) {
    const std::size_t high = packed[0] >> 5;
    const std::size_t low = packed[0] & 31;
    const std::size_t size = high == 0 ? low + 2 : 2 + high / 7;
    if (size > packed.size()) return std::nullopt;
    const auto piece = packed.first(size);
    packed = packed.subspan(size);
    if (high == 0) {
      plain.insert(plain.end(), piece.begin() + 1, piece.end());
      continue;
    }
    const std::size_t length = high + 2 + (high == 7 ? piece[1] : 0);
    const std::size_t distance = (low << 8) + piece.back() + 1;
    if (distance > plain.size()) return std::nullopt;
    for (std::size_t k = 0; k < length; ++k) plain.push_back(plain[plain.size() - distance]);
  }
  return plain;
}

}  // namespace kreco::io
