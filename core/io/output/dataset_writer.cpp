#include "kreco/core/io/output/dataset_writer.hpp"

#include "kreco/core/io/formats.hpp"

namespace kreco::io {

std::unique_ptr<DatasetWriter> create_dataset(const Path& path, const Maker& /*maker*/) {
  return is_hdf5(path) ? create_hdf5(path) : create_csv(path);
}

}  // namespace kreco::io
