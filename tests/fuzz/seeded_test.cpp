// The fuzzer's properties, on a fixed series of mutations of its seeds.

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "kreco/tests/fuzz/properties.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

/// Cuts, repeats or overwrites a stretch, or puts in a piece of syntax.
void mutate(std::string& text, std::mt19937& random) {
  static const std::vector<std::string> pieces{",",   ";",  "\t", "\"",  "\n", "\r", "#",         " ",
                                               ".",   "-",  "e9", "nan", "_0", ": ", "[",         "}",
                                               "&a ", "*a", "<<", "---", "\\", "=",  "9999999999"};
  const std::size_t at = random() % (text.size() + 1);
  const std::size_t length = random() % 12;
  switch (random() % 5) {
    case 0:
      text.erase(at, length);
      break;
    case 1:
      text.insert(random() % (text.size() + 1), text.substr(at, length));
      break;
    case 2:
      text.replace(at, 1, 1, static_cast<char>(random()));
      break;
    default:
      text.insert(at, pieces[random() % pieces.size()]);
  }
}

TEST_CASE("Damaged input is read faithfully or refused in one line", "[fuzz]") {
  const auto [reader, check] =
      GENERATE(table<std::string, decltype(&check_csv)>({{"csv", check_csv}, {"config", check_config}}));
  const Sandbox sandbox;
  sandbox.bring("tests/fuzz/seeds/" + reader, "seeds");
  int accepted = 0;
  int refused = 0;
  for (const std::string& seed : sandbox.contents()) {
    if (std::filesystem::is_directory(seed)) continue;
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
      std::string text = sandbox.read(seed);
      for (int change = 0; change < round % 4; ++change) mutate(text, random);
      CAPTURE(text);
      ++(check(text, sandbox / "") ? accepted : refused);
    }
  }
  CHECK(accepted > 50);
  CHECK(refused > 50);
}

}  // namespace
}  // namespace kreco::testing
