#pragma once

#include "kreco/core/io/dataset.hpp"

namespace kreco::io {

/// A CSV file's columns, each in its usual type if that holds every digit, and else in the narrowest that does.
Schema infer_schema(const Path& path, const Schema& usual, const std::vector<std::string>& dropped = {});

}  // namespace kreco::io
