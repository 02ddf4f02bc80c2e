#pragma once

#include <optional>
#include <string>

#include "kreco/core/io/hdf5/handle.hpp"

namespace kreco::io::hdf5 {

/// Why a virtual dataset cannot be read in full, if it is one and cannot. The library would give a fill value, and no
/// error, for whatever has no source.
std::optional<std::string> missing_source(hid_t dataset);

}  // namespace kreco::io::hdf5
