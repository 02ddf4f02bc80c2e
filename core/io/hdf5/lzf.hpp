#pragma once

// LZF is one of the three compressions that h5py offers, and the only one that the HDF5 library lacks.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace kreco::io {

/// Nothing if the bytes are corrupt.
std::optional<std::vector<std::uint8_t>> unpack_lzf(std::span<const std::uint8_t> packed);

}  // namespace kreco::io
