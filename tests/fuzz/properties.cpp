#include "kreco/tests/fuzz/properties.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "kreco/core/config/config.hpp"
#include "kreco/core/config/launch_config.hpp"
#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"

namespace kreco::testing {
namespace {

void expect(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

io::Path saved(std::string_view text, const io::Path& file) {
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

/// Nothing if the input is refused, which must take one line.
template <class Action>
auto unless_refused(const Action& action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const InputError& error) {
    expect(std::string_view(error.what()).find('\n') == std::string_view::npos, "a message has one line");
    return std::nullopt;
  }
}

/// Whether `part` equals the rows of `whole` from `first` on, column by column.
bool same_rows(const io::Table& whole, std::size_t first, const io::Table& part) {
  for (std::size_t index = 0; index < whole.schema().fields.size(); ++index) {
    const io::Field& field = whole.schema().fields[index];
    const bool same = io::with_type(field.type, [&]<class T>(T) {
      return std::ranges::equal(whole.column<T>(field.name).subspan(first * field.width, part.rows() * field.width),
                                part.column<T>(part.schema().fields[index].name),
                                [](T one, T other) { return one == other || (std::isnan(one) && std::isnan(other)); });
    });
    if (!same) return false;
  }
  return true;
}

void check_seeking(const io::DatasetReader& dataset, const io::Table& whole) {
  const auto leader = dataset.open(whole.schema());
  const auto follower = dataset.open(whole.schema());
  io::Table passed(whole.schema());
  io::Table found(whole.schema());
  for (std::size_t row = 0; row < std::min<std::size_t>(whole.rows(), 8); ++row) {
    follower->seek(leader->position());
    leader->read(passed, 1);
    found.resize(0);
    expect(follower->read(found, 1) == 1 && same_rows(whole, row, found), "a seek finds the same row");
  }
}

void check_copy(const io::Table& table, const io::Path& folder) {
  const auto writer = io::create_dataset(folder, {"test"});
  writer->append(table);
  writer->commit({});
  const io::Table copy = io::open_dataset(folder)->read_all(table.schema());
  expect(copy.rows() == table.rows() && same_rows(table, 0, copy), "a copy has the same rows");
}

/// Reads a key of every kind.
std::string settle(io::Config& config) {
  enum class Method : std::uint8_t { quick, exact } method{};
  bool split = true;
  int rounds = 3;
  std::uint64_t seed = 1;
  float radius = 1;
  std::vector<int> crossings{0};
  std::array<float, 2> limits{1, 2};
  std::variant<float, std::vector<float>> threshold = 1.0f;
  try {
    config.read("fit.method", method, {"quick", "exact"});
    config.read("fit.split", split);
    config.read("fit.rounds", rounds);
    config.read("fit.seed", seed);
    config.read("fit.radius", radius);
    config.read("fit.crossings", crossings);
    config.read("fit.barrel.limits", limits);
    config.read("fit.barrel.threshold", threshold);
    io::read_launch(config, "openmp", {{"app", "fit", "fit"}, {"other", "rank"}});
  } catch (const ParameterError& error) {
    throw config.locate(error);
  }
  config.refuse_unknown_keys({"other"});
  return config.effective();
}

}  // namespace

bool check_csv(std::string_view text, const io::Path& scratch) {
  using io::Type;
  const auto dataset = io::open_dataset(saved(text, scratch / "t.csv"));
  const io::Schema usual{
      "t", {io::event_field(), {"z", Type::float32}, {"gain", Type::uint8, 2, 0}, {"id", Type::int32, 1, 7}}};
  const auto as_an_app = unless_refused([&] { return dataset->read_all(usual); });
  if (as_an_app) {
    check_seeking(*dataset, *as_an_app);
    check_copy(*as_an_app, scratch / "copy");
  }
  const auto as_a_tool = unless_refused([&] { return dataset->read_all(dataset->describe(usual)); });
  if (as_a_tool) check_seeking(*dataset, *as_a_tool);
  return as_an_app.has_value();
}

bool check_config(std::string_view text, const io::Path& scratch) {
  const auto check = [](const auto& fill) {
    const auto effective = unless_refused([&] {
      io::Config config;
      fill(config);
      return settle(config);
    });
    if (!effective) return false;
    io::Config again;
    again.load_text(*effective, "effective");
    expect(settle(again) == *effective, "the effective configuration loads as itself");
    return true;
  };
  check([&](io::Config& config) { config.set(std::string(text)); });
  return check([&](io::Config& config) { config.load(saved(text, scratch / "c.yaml")); });
}

}  // namespace kreco::testing
