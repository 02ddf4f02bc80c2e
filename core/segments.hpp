#pragma once

#include <cstddef>
#include <string>

#include "kreco/core/execution.hpp"

namespace kreco {

/// The most rows in any segment. Throws an InputError unless the offsets rise from 0 to `rows`.
int largest_segment(const Exec& exec, const std::string& label, const Offsets& offsets, std::size_t rows);

}  // namespace kreco
