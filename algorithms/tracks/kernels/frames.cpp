#include "kreco/tracks/kernels/frames.hpp"

#include <algorithm>
#include <vector>

namespace kreco::tracks {
namespace {

std::vector<std::uint32_t> ids_of(std::span<const Module> modules) {
  std::vector<std::uint32_t> ids(modules.size());
  std::ranges::transform(modules, ids.begin(), &Module::module);
  return ids;
}

}  // namespace

Frames::Frames(std::span<const Module> modules) : index_("kreco::tracks::modules", ids_of(modules)) {
  constexpr unsigned small_ids = 1U << 16;
  const std::vector<std::uint32_t> ids = ids_of(modules);
  const bool by_id = !ids.empty() && std::ranges::max(ids) < small_ids;
  last_place_ = by_id ? std::ranges::max(ids) + 1 : ids.size();
  std::vector<Frame> frames(last_place_);
  std::vector<std::uint8_t> known(last_place_ + 1);
  for (std::size_t row = 0; row < modules.size(); ++row) {
    const auto& [id, u, v] = modules[row];
    const std::size_t place = by_id ? id : row;
    frames[place] = {{u[0], u[1], u[2], 0.0f, v[0], v[1], v[2], 0.0f}};
    known[place] = 1;
  }
  frames_ = copy_to_device<Frame>("kreco::tracks::frames", frames);
  if (by_id) known_ = copy_to_device<std::uint8_t>("kreco::tracks::known_modules", known);
}

}  // namespace kreco::tracks
