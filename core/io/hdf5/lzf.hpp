#pragma once

namespace kreco::io::hdf5 {

/// Lets the HDF5 library read LZF, which is the only one of h5py's three compressions that it lacks.
void add_lzf();

}  // namespace kreco::io::hdf5
