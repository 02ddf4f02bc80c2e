#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kreco/apps/commands.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {

void info() {
  const Machine machine = describe_machine();
  const auto line = [](const std::string& name, const auto& value) { fmt::print("{:<19}{}\n", name, value); };
  line("kreco", version());
  line("Kokkos", machine.kokkos_version);
  line("back end", machine.backend);
  line("device", machine.device);
  line("threads", machine.threads);
  line("vector width", machine.vector_width);
  line("largest team", machine.largest_team);
  line("level 0 scratch", fmt::format("{} bytes a team", fmt::group_digits(machine.level_0_scratch)));
  line("level 1 scratch", fmt::format("{} bytes a team", fmt::group_digits(machine.level_1_scratch)));
  line("formats", io::hdf5_is_built() ? "CSV, HDF5" : "CSV");
  for (const Algorithm& algorithm : suite()) {
    line(algorithm.name + " kernels", fmt::format("{}", fmt::join(algorithm.kernels, ", ")));
  }
}

}  // namespace kreco::apps
