#include "kreco/core/config/config.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kreco/core/config/launch_config.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

enum class Method : std::uint8_t { quick, exact };

struct Settings {
  int rounds = 3;
  float radius = 0.07f;
  bool split = true;
  std::array<float, 2> limits{1, 2};
  Method method = Method::quick;
  std::filesystem::path input{};

  bool operator==(const Settings&) const = default;
};

Settings read(io::Config& config) {
  Settings settings;
  try {
    config.read("fit.rounds", settings.rounds);
    config.read("fit.radius", settings.radius);
    config.read("fit.split", settings.split);
    config.read("fit.barrel.limits", settings.limits);
    config.read("fit.method", settings.method, {"quick", "exact"});
    config.read("input", settings.input);
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
  config.refuse_unknown_keys({"other"});
  return settings;
}

Settings read(const std::string& yaml) {
  io::Config config;
  config.load_text(yaml, "c.yaml");
  return read(config);
}

TEST_CASE("Keys override defaults, and --set overrides keys", "[config]") {
  CHECK(read("") == Settings{});
  CHECK(read("fit:\nother: {anything: 1}") == Settings{});
  io::Config config;
  config.load_text("\xEF\xBB\xBF---\r\nfit:\r\n  rounds: 5.0\r\n  radius: +1e-2\r\n  split: No\r\n", "c.yaml");
  config.set("fit.rounds=6");
  config.set("fit={method: exact, barrel: {limits: [3, 4]}}");
  CHECK(read(config) == Settings{6, 0.01f, false, {3, 4}, Method::exact});
  CHECK(read("other: &base {rounds: 8, split: false}\nfit: {rounds: 9, <<: *base}") ==
        Settings{.rounds = 9, .split = false});
  CHECK(read("other: {a: &a {rounds: 8}, b: &b {rounds: 7, method: Exact}}\nfit: {<<: [*a, *b]}") ==
        Settings{.rounds = 8, .method = Method::exact});
}

TEST_CASE("The effective configuration loads as the same settings, with paths kept as text", "[config]") {
  const Sandbox sandbox;
  sandbox.write("deep/c.yaml", "# a comment\r\ninput: \"a: #b\\n[c]\"\nfit: {radius: 0.123456789}");
  io::Config config;
  config.load(sandbox / "deep/c.yaml");
  const Settings settings = read(config);
  CHECK(settings.input == sandbox / "deep/a: #b\n[c]");
  CHECK_THAT(config.effective(), ContainsSubstring("limits: [1, 2]"));
  config.record("input", settings.input.string());
  CHECK(read(config.effective()) == settings);
}

TEST_CASE("A bad configuration is refused with its line and key", "[config]") {
  const auto [yaml, message] = GENERATE(table<std::string, std::string>({
      {"fit:\n  raduis: 1", "c.yaml, line 2: unknown key 'fit.raduis'. The nearest valid key is fit.radius"},
      {"limits: [1, 2]", "The nearest valid key is fit.barrel.limits"},
      {"fit:\n\n  rounds: 2.5", "c.yaml, line 3: fit.rounds must be a whole number"},
      {"fit: {radius: .inf}", "fit.radius must be a finite number"},
      {"fit: {radius: nan}", "fit.radius must be a finite number"},
      {"fit: {radius: 1e39}", "fit.radius must be a finite number"},
      {"fit: {radius: }", "fit.radius has no value"},
      {"fit: {radius: [1]}", "fit.radius must be one value"},
      {"fit: {split: maybe}", "fit.split must be true or false"},
      {"fit: {method: fast}", "fit.method must be one of quick, exact, not 'fast'"},
      {"fit: {barrel: {limits: [1]}}", "must list 2 numbers, not 1"},
      {"fit: 3", "fit is a section"},
      {"fit: {rounds: 1, rounds: 2}", "'fit.rounds' is given twice"},
      {"fit: [", "not valid YAML"},
      {"just words", "made of sections"},
      {"fit: {}\n---\nfit: {}", "a second YAML document"},
      {"other: &loop {again: *loop}", "nests deeper"},
      {"other: " + std::string(5000, '['), "nests deeper than 16 levels"},
      {"other: {a: &a " + std::string(500'000, 'x') +
           ", b: &b [*a, *a, *a, *a, *a, *a, *a, *a], c: *b, d: *b, e: *b, f: *b}",
       "with its aliases has over 100000 values or 16 MiB"},
      {"{fit: {rounds: 1}},", "c.yaml, line 1: not valid YAML"},
      {"fit:\n\trounds: 1\n\tsplit: no", "Indent with spaces"},
  }));
  CHECK_THROWS_WITH(read(yaml), ContainsSubstring(message));
}

TEST_CASE("A comment cannot hide keys behind an old Mac line end", "[config]") {
  const Sandbox sandbox;
  sandbox.write("c.yaml", "other: 1\n# a comment\rfit: {rounds: 1}\n");
  io::Config config;
  config.load(sandbox / "c.yaml");
  CHECK(read(config).rounds == 1);
}

TEST_CASE("A range of events needs no quotes", "[config]") {
  const std::string yaml = GENERATE("events: 1:10", "{events: 1:10}", "---\n---\nevents: '1:10'\n---\n");
  CHECK(io::parse_yaml(yaml, "c.yaml").at("events").items == std::vector<std::string>{"1:10"});
}

TEST_CASE("A file too large to be a configuration is refused", "[config]") {
  const Sandbox sandbox;
  sandbox.write("c.yaml", std::string((1 << 20) + 1, '#'));
  CHECK_THROWS_WITH(io::Config().load(sandbox / "c.yaml"), ContainsSubstring("at most 1 MiB"));
}

TEST_CASE("A back end's launch settings override the general ones, and a kernel's those of all kernels", "[config]") {
  const auto team_sizes = [](const std::string& backend) {
    io::Config config;
    config.load_text(R"(
launch:
  team_size: 2
  kernels: {fit: {team_size: 3}, rank: {team_size: auto}}
  cuda: {team_size: 128, kernels: {fit: {team_size: 64}}})",
                     "c.yaml");
    const LaunchSettings launch = io::read_launch(
        config, backend, {{"app", "fit", "fit"}, {"app", "rank", "rank"}, {"app", "sort", "sort"}, {"other", "split"}});
    config.refuse_unknown_keys({});
    std::vector<int> sizes;
    for (const char* name : {"fit", "rank", "sort"}) {
      sizes.push_back(launch.for_kernel(name).team_size.value.value_or(0));
    }
    return sizes;
  };
  CHECK(team_sizes("openmp") == std::vector{3, 0, 2});
  CHECK(team_sizes("cuda") == std::vector{64, 0, 128});
}

TEST_CASE("A flag overrides even the back end's section of a file", "[config]") {
  io::Config config;
  config.load_text("launch: {openmp: {batch_events: 5}}", "c.yaml");
  config.set("launch.batch_events=1");
  CHECK(io::read_launch(config, "openmp", {}).batch_events.value == 1);
}

}  // namespace
}  // namespace kreco::testing
