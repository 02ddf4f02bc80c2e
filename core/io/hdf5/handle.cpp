#include "kreco/core/io/hdf5/handle.hpp"

#include <array>

namespace kreco::io::hdf5 {

void start() {
  // The library's exit handler crashes on a file whose closing has failed, as on a full disk.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::string last_error() {
  std::string words;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &words);
  // A failed system call comes with a long dump, of which the system's message is the useful part.
  const std::string opening = "error message = '";
  if (const std::size_t found = words.find(opening); found != std::string::npos) {
    words.erase(0, found + opening.size());
    return words.substr(0, words.find('\''));
  }
  return words.empty() ? "HDF5 gives no reason" : words.substr(0, words.find('\n'));
}

bool failed_to_lock() {
  // Not the macro H5E_CANTLOCKFILE, which calls the library and may so clear the error.
  struct Search {
    hid_t code;
    bool found;
  } search{H5E_CANTLOCKFILE_g, false};
  const auto look = [](unsigned /*depth*/, const H5E_error2_t* error, void* state) -> herr_t {
    auto& [code, found] = *static_cast<Search*>(state);
    found = found || error->min_num == code;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, look, &search);
  return search.found;
}

Handle file_access() {
  // Streaming never returns to a chunk, yet the default cache would keep the index of them all and grow with the file.
  constexpr std::size_t cache_bytes = std::size_t{128} << 10;
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  H5Pget_mdc_config(access, &cache);
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = cache_bytes;
  H5Pset_mdc_config(access, &cache);
  H5Pset_fapl_sec2(access);  // whatever HDF5_DRIVER says, since root_text() needs the file's descriptor
  return access;
}

hid_t native_type(Type type) {
  const std::array natives{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_INT32, H5T_NATIVE_UINT32,
                           H5T_NATIVE_INT64, H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return natives[static_cast<std::size_t>(type)];
}

Slab::Slab(hid_t column, int width)
    : in_file(H5Dget_space(column)),
      in_memory(H5Screate(H5S_SIMPLE)),
      rank_(H5Sget_simple_extent_ndims(in_file)),
      width_(width) {}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what the handles stand for
void Slab::select(std::size_t first, std::size_t count) {
  const std::array<hsize_t, 2> start{first, 0};
  const std::array<hsize_t, 2> extent{count, width_};
  H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr);
  // With the file's shape in memory too, the library copies whole chunks rather than single values.
  H5Sset_extent_simple(in_memory, rank_, extent.data(), nullptr);
}

}  // namespace kreco::io::hdf5
