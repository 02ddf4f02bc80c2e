#include "kreco/core/io/output/dataset_writer.hpp"

#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/writers.hpp"

namespace kreco::io {

std::size_t DatasetWriter::append_from(const Path& dataset, const Schema& schema) {
  Table table(schema);
  std::size_t rows = 0;
  const auto source = open_dataset(dataset);
  for (const auto reader = source->open(schema); reader->read(table, 4 * schema.rows_per_step()) > 0; table.resize(0)) {
    stop_if_interrupted();
    append(table);
    rows += table.rows();
  }
  return rows;
}

std::unique_ptr<DatasetWriter> create_dataset(const Path& path, const Maker& maker) {
  if (!is_hdf5(path)) return create_csv(path, maker);
#ifdef KRECO_HDF5
  return create_hdf5(path, maker);
#else
  throw InputError(path.string() + ": this build has no HDF5. Use a CSV folder, or build with -DKRECO_HDF5=ON");
#endif
}

#ifndef KRECO_HDF5
std::vector<Path> linked_hdf5_files(const Path& /*dataset*/) { return {}; }
#endif

}  // namespace kreco::io
