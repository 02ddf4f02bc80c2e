#include "kreco/core/io/output/dataset_writer.hpp"

#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/writers.hpp"

namespace kreco::io {

std::unique_ptr<DatasetWriter> create_dataset(const Path& path, const Maker& maker) {
  if (!is_hdf5(path)) return create_csv(path, maker);
#ifdef KRECO_HDF5
  return create_hdf5(path, maker);
#else
  throw InputError(path.string() + ": this build has no HDF5. Use a CSV folder, or build with -DKRECO_HDF5=ON");
#endif
}

}  // namespace kreco::io
