#include "kreco/core/io/output/checksum.hpp"

#include <fstream>
#include <vector>

#include <fmt/format.h>
// Inlined, it uses the build's vector unit, and the programs need no further library.
#define XXH_INLINE_ALL
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // in GCC 12's own AVX-512 header
#endif
#include <xxhash.h>
#pragma GCC diagnostic pop

namespace kreco::io {

struct Checksum::State {
  XXH3_state_t xxh3;
};

Checksum::Checksum() : state_(std::make_unique<State>()) { XXH3_64bits_reset(&state_->xxh3); }
Checksum::~Checksum() = default;
Checksum::Checksum(Checksum&&) noexcept = default;
Checksum& Checksum::operator=(Checksum&&) noexcept = default;

void Checksum::add(std::string_view bytes) { XXH3_64bits_update(&state_->xxh3, bytes.data(), bytes.size()); }

std::string Checksum::text() const { return fmt::format("{:016x}", XXH3_64bits_digest(&state_->xxh3)); }

std::string checksum_of_text(std::string_view text) {
  Checksum checksum;
  checksum.add(text);
  return checksum.text();
}

std::string checksum_of_file(const std::filesystem::path& file) {
  Checksum checksum;
  std::ifstream stream(file, std::ios::binary);
  for (std::vector<char> block(1 << 18); stream;) {
    stream.read(block.data(), std::ssize(block));
    checksum.add(std::string_view(block.data(), stream.gcount()));
  }
  return stream.eof() ? checksum.text() : "";
}

}  // namespace kreco::io
