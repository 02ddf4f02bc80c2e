#include "kreco/core/pipeline/region.hpp"

#include <Kokkos_Core.hpp>

namespace kreco {

ProfilingRegion::ProfilingRegion(std::string_view name) : is_open_(is_watched()) {
  if (is_open_) Kokkos::Profiling::pushRegion("kreco::" + std::string(name));
}

ProfilingRegion::~ProfilingRegion() {
  if (is_open_) Kokkos::Profiling::popRegion();
}

bool ProfilingRegion::is_watched() { return Kokkos::Tools::Experimental::get_callbacks().push_region != nullptr; }

}  // namespace kreco
