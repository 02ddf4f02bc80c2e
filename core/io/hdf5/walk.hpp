#pragma once

#include <string>
#include <vector>

#include "kreco/core/io/hdf5/handle.hpp"

namespace kreco::io::hdf5 {

struct Link {
  std::string path;
  H5L_type_t type;
};

/// The links in a file, at any depth. Only hard links are followed.
inline std::vector<Link> all_links(hid_t file) {
  std::vector<Link> links;
  const auto collect = [](hid_t /*root*/, const char* path, const H5L_info_t* link, void* list) -> herr_t {
    static_cast<std::vector<Link>*>(list)->push_back({path, link->type});
    return 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, collect, &links);
  return links;
}

}  // namespace kreco::io::hdf5
