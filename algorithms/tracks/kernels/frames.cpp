#include "kreco/tracks/kernels/frames.hpp"

#include <algorithm>
#include <vector>

#include "kreco/core/math/plane_axes.hpp"

namespace kreco::tracks {
namespace {

std::vector<std::uint32_t> ids_of(std::span<const Module> modules) {
  std::vector<std::uint32_t> ids(modules.size());
  std::ranges::transform(modules, ids.begin(), &Module::module);
  return ids;
}

Frames::Sheet sheet_of(const Module& module) {
  const auto [x, y, z] = cross_product(module.u, module.v);
  const float length = std::sqrt(x * x + y * y + z * z);
  return {{x / length, y / length, z / length, module.material.value_or(0.0f)}};
}

}  // namespace

Frames::Frames(std::span<const Module> modules) : index_("kreco::tracks::modules", ids_of(modules)) {
  constexpr unsigned small_ids = 1U << 16;
  const std::vector<std::uint32_t> ids = ids_of(modules);
  const bool by_id = !ids.empty() && std::ranges::max(ids) < small_ids;
  const std::size_t places = by_id ? std::ranges::max(ids) + 1 : ids.size();
  std::vector<Frame> frames(places);
  std::vector<Sheet> sheets(places);
  std::vector<std::uint8_t> known(places);
  for (std::size_t row = 0; row < modules.size(); ++row) {
    const auto& [id, u, v, material] = modules[row];
    const std::size_t place = by_id ? id : row;
    frames[place] = {{u[0], u[1], u[2], 0.0f, v[0], v[1], v[2], 0.0f}};
    sheets[place] = sheet_of(modules[row]);
    known[place] = 1;
  }
  frames_ = copy_to_device<Frame>("kreco::tracks::frames", frames);
  if (!modules.empty() && modules[0].material) sheets_ = copy_to_device<Sheet>("kreco::tracks::sheets", sheets);
  if (by_id) known_ = copy_to_device<std::uint8_t>("kreco::tracks::known_modules", known);
}

}  // namespace kreco::tracks
