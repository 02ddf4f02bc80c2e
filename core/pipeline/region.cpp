#include "kreco/core/pipeline/region.hpp"

#include <Kokkos_Core.hpp>

namespace kreco {

ProfilingRegion::ProfilingRegion(const std::string& name) { Kokkos::Profiling::pushRegion("kreco::" + name); }

ProfilingRegion::~ProfilingRegion() { Kokkos::Profiling::popRegion(); }

bool ProfilingRegion::is_watched() { return Kokkos::Tools::Experimental::get_callbacks().push_region != nullptr; }

}  // namespace kreco
