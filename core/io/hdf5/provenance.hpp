#pragma once

// Who made an HDF5 file, and whether it still holds what it was made with.

#include <set>
#include <string>

#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/hdf5/handle.hpp"
#include "kreco/core/io/output/checksum.hpp"

namespace kreco::io::hdf5 {

inline constexpr const char* maker_attribute = "made_by";
inline constexpr const char* checksum_attribute = "checksum";

/// A checksum of what a file holds. It does not depend on how the library has laid that out.
class Contents {
 public:
  void add_attribute(const std::string& name, const char* text);
  void add_table(const std::string& name);
  void add_column(const std::string& path, hid_t column, const Checksum& values);

  [[nodiscard]] std::string checksum() const;

 private:
  std::set<std::string> lines_;
};

/// Throws an InputError unless the file is absent, empty, or just as `command` made it.
void require_replaceable(const Path& file, const std::string& command);

}  // namespace kreco::io::hdf5
