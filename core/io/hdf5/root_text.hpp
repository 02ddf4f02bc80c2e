#pragma once

#include <optional>
#include <string>

#include "kreco/core/io/hdf5/handle.hpp"

namespace kreco::io::hdf5 {

/// The text of an attribute of a file's root. It is empty if there is no such attribute, or if that is not one text of
/// variable length. Nothing if the text is damaged.
std::optional<std::string> root_text(hid_t file, const std::string& name);

}  // namespace kreco::io::hdf5
