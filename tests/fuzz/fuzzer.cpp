// libFuzzer's way into the properties. scripts/fuzz builds it, and names the reader and a scratch folder.

#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>

#include "kreco/tests/fuzz/properties.hpp"

namespace {

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr) throw std::runtime_error(std::string(name) + " is not set. Run scripts/fuzz");
  return value;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kreco::testing;
  static const std::map<std::string, decltype(&check_csv)> checks{{"csv", check_csv}, {"config", check_config}};
  static const auto check = checks.at(setting("KRECO_FUZZ_READER"));
  static const std::filesystem::path scratch = setting("KRECO_FUZZ_SCRATCH");
  check({reinterpret_cast<const char*>(data), size}, scratch);
  return 0;
}
