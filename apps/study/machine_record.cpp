#include "kreco/apps/study/machine_record.hpp"

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>

#include <fmt/chrono.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "kreco/apps/mpi/processors.hpp"
#include "kreco/core/machine.hpp"

namespace kreco::apps {

/// The build writes these, by cmake/write_origin.cmake.
namespace origin {
const char* commit();
const char* compiler();
const char* kokkos_compiler();
const char* build_type();
}  // namespace origin

namespace {

/// The first processor's lines of /proc/cpuinfo.
std::map<std::string, std::string> cpu_facts() {
  std::map<std::string, std::string> facts;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (colon != std::string::npos) facts[line.substr(0, line.find_first_of("\t:"))] = line.substr(colon + 2);
  }
  return facts;
}

/// These tell the model where its name is vague, as in a virtual machine, or absent, as on ARM.
Json cpu_numbers(const std::map<std::string, std::string>& facts) {
  Json numbers = Json::object();
  for (const char* name : {"vendor_id", "cpu family", "model", "stepping", "CPU implementer", "CPU part"}) {
    if (facts.contains(name)) numbers[name] = facts.at(name);
  }
  return numbers;
}

Json caches_of(int processor) {
  Json caches = Json::array();
  for (int index = 0;; ++index) {
    const std::filesystem::path folder = fmt::format("/sys/devices/system/cpu/cpu{}/cache/index{}", processor, index);
    int level = 0;
    std::string type;
    std::size_t kibibytes = 0;
    std::string processors;
    if (!(std::ifstream(folder / "level") >> level)) return caches;
    std::ifstream(folder / "type") >> type;
    std::ifstream(folder / "size") >> kibibytes;
    std::ifstream(folder / "shared_cpu_list") >> processors;
    caches.push_back({{"level", level}, {"type", type}, {"bytes", 1024 * kibibytes}, {"processors", processors}});
  }
}

Json hardware_of(const Machine& machine) {
  const std::map<std::string, std::string> facts = cpu_facts();
  const std::vector<int> processors = allowed_processors();
  utsname system{};
  uname(&system);
  return {{"cpu", facts.contains("model name") ? facts.at("model name") : system.machine},
          {"cpu_numbers", cpu_numbers(facts)},
          {"cores", allowed_cores()},
          {"processors", processors.size()},
          {"caches", caches_of(processors.front())},
          {"memory_bytes", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)},
          {"card", machine.is_host ? Json() : Json(machine.device)},
          {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)}};
}

}  // namespace

Json machine_record() {
  const Machine machine = describe_machine();
  double load = 0;
  const char* const places = std::getenv("OMP_PLACES");
  return {{"machine", hardware_of(machine)},
          {"build",
           {{"version", version()},
            {"commit", origin::commit()},
            {"type", origin::build_type()},
            {"compiler", origin::compiler()},
            {"kokkos", machine.kokkos_version},
            {"kokkos_compiler", origin::kokkos_compiler()},
            {"backend", machine.backend},
            {"vector_width", machine.vector_width}}},
          {"run",
           {{"threads", machine.threads},
            {"binding", openmp_binding()},
            {"places", places == nullptr ? Json() : Json(places)},
            {"date", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
            {"load", getloadavg(&load, 1) == 1 ? Json(load) : Json()}}}};
}

}  // namespace kreco::apps
