// Texts of variable length lie in a "global heap", which has no checksum. The library trusts the sizes in it, and
// damage there makes it crash or loop for ever. So it only tells us where a text is, and we read the heap.

#include "kreco/core/io/hdf5/root_text.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include <unistd.h>

namespace kreco::io::hdf5 {
namespace {

/// A text as an attribute stores it: 4 bytes of length, the address of a heap, and 4 bytes that number an object there.
using HeapReference = std::array<char, 40>;

Handle reference_type() {
  Handle type(H5Tcreate(H5T_OPAQUE, sizeof(HeapReference)));
  H5Tset_tag(type, "kreco: heap reference");
  return type;
}

/// A conversion of the library's, to reference_type() alone, which leaves the bytes as they are.
herr_t keep_reference(hid_t /*from*/, hid_t to, H5T_cdata_t* step, std::size_t /*count*/, std::size_t /*stride*/,
                      std::size_t /*background_stride*/, void* /*values*/, void* /*background*/, hid_t /*transfer*/) {
  return step->command != H5T_CONV_INIT || H5Tequal(to, reference_type()) > 0 ? 0 : -1;
}

std::uint64_t little_endian(const char* bytes, std::size_t size) {
  std::uint64_t number = 0;
  while (size > 0) number = number << 8 | static_cast<unsigned char>(bytes[--size]);
  return number;
}

std::uint64_t padded(std::uint64_t bytes) { return (bytes + 7) / 8 * 8; }

std::optional<std::string> text_in_heap(hid_t file, const HeapReference& reference) {
  const Handle properties(H5Fget_create_plist(file));
  std::size_t address_bytes = 0;
  std::size_t size_bytes = 0;
  hsize_t base = 0;
  hsize_t file_size = 0;
  void* descriptor = nullptr;
  if (H5Pget_sizes(properties, &address_bytes, &size_bytes) < 0 || std::max(address_bytes, size_bytes) > 32 ||
      H5Pget_userblock(properties, &base) < 0 || H5Fget_filesize(file, &file_size) < 0 ||
      H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor) < 0) {
    return std::nullopt;
  }
  const auto read = [&](std::uint64_t place, std::string& bytes) {
    return pread(*static_cast<int*>(descriptor), bytes.data(), bytes.size(), static_cast<off_t>(base + place)) ==
           std::ssize(bytes);
  };
  const std::uint64_t length = little_endian(reference.data(), 4);
  const std::uint64_t heap = little_endian(&reference[4], address_bytes);
  const std::uint64_t wanted = little_endian(&reference[4 + address_bytes], 4);
  if (length == 0) return "";

  // The heap and each of its objects begin with 8 bytes and a size. An object's first two bytes are its number.
  std::string header(padded(8 + size_bytes), '\0');
  const auto size_in_header = [&] { return std::min<std::uint64_t>(little_endian(&header[8], size_bytes), file_size); };
  if (!read(heap, header) || !header.starts_with("GCOL\1")) return std::nullopt;
  const std::uint64_t end = heap + size_in_header();
  for (std::uint64_t place = heap + header.size(); place < end && read(place, header);) {
    place += header.size();
    const std::uint64_t number = little_endian(header.data(), 2);
    if (number == 0) break;  // free space
    if (number == wanted) {
      if (size_in_header() != length) break;
      std::string text(length, '\0');
      return read(place, text) ? std::optional(text) : std::nullopt;
    }
    place += padded(size_in_header());
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> root_text(hid_t file, const std::string& name) {
  const Handle attribute(H5Aopen(file, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  if (H5Tis_variable_str(type) <= 0 || H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) return "";
  static const bool converts = H5Tregister(H5T_PERS_SOFT, "kreco", type, reference_type(), keep_reference) >= 0;
  HeapReference reference{};
  if (!converts || H5Aread(attribute, reference_type(), reference.data()) < 0) return std::nullopt;
  return text_in_heap(file, reference);
}

}  // namespace kreco::io::hdf5
