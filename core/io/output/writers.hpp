#pragma once

// The formats behind create_dataset.

#include "kreco/core/io/output/dataset_writer.hpp"

namespace kreco::io {

std::unique_ptr<DatasetWriter> create_csv(const Path& folder, const Maker& maker);
std::unique_ptr<DatasetWriter> create_hdf5(const Path& file, const Maker& maker);

}  // namespace kreco::io
