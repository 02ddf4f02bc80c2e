// Columns and tables that an app would ignore, although they change the result.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "kreco/core/io/dataset.hpp"
#include "kreco/core/io/names.hpp"
#include "kreco/tests/support/sandbox.hpp"

namespace kreco::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using io::Type;

/// A dataset of the one CSV table `t`.
class OneTable {
 public:
  explicit OneTable(const std::string& text) {
    sandbox_.write("data/t.csv", text);
    dataset_ = io::open_dataset(sandbox_ / "data");
  }

  const io::DatasetReader& operator*() const { return *dataset_; }
  const io::DatasetReader* operator->() const { return dataset_.get(); }

 private:
  Sandbox sandbox_;
  std::unique_ptr<io::DatasetReader> dataset_;
};

TEST_CASE("A misspelt name is a near miss, and the name of another quantity is not", "[columns]") {
  using Names = std::vector<const char*>;
  const auto [wanted, near, unrelated] = GENERATE(table<const char*, Names, Names>({
      {"laser_ratio",
       {"laserRatio", "Laser Ratio", "laser__ratio", "laser_ratios", "lazer_ratio", "laser_ratoi", "ratio_laser"},
       {"laser", "laser_alpha", "ratio", "laser_ratio_error", "true_laser_ratio"}},
      {"time", {"times", "tiem", "tme", "timme", "time_ns", "Time [ns]"}, {"tile", "time_error", "time2", "t", "lime"}},
      {"time_error", {"time_err", "timeError", "tiem_eror"}, {"time", "z0_error", "truth_time_error"}},
      {"z0_error", {"z0error", "z0_err"}, {"d0_error", "z0", "z_0_pull"}},
      {"z", {"z_", "zs"}, {"z0", "x", "dz", ""}},
      {"masked", {"mask", "maskd", "masket"}, {"mass", "unmasked"}},
      {"weight", {"weights", "wieght", "weigt"}, {"height", "event_weight", "x_weight"}},
      {"n_hits", {"nHits", "n_hit", "nhit"}, {"n_pixel_hits", "eta", "n_holes"}},
      {"size_v", {"sizeV", "szie_v"}, {"size_u", "size_v_max"}},
      {"inner_z_min", {"inner_zmin"}, {"inner_z_max", "inner_r_min", "outer_z_min"}},
      {"threshold", {"treshold", "thresh"}, {"seed_threshold", "sub_threshold"}},
      {"run", {"runs", "rnu"}, {"row", "sun", "rung", "run_time"}},
      {"gain12_over_gain6", {"gain12Over6", "gain12_over_6"}, {"gain_12", "gain6_over_1"}},
      {"masked", {"is_masked", "isMasked"}, {"masked_by"}},
      {"rel_time", {"relative_time"}, {"time", "real_time_clock"}},
      {"residual_gain", {"res_gain"}, {"gain"}},
      {"n_hits", {"num_hits", "numberOfHits"}, {"n_holes"}},
      {"intercalibration", {"intercal"}, {"inter"}},
      {"pedestal", {"ped", "Peds"}, {"ped_rms", "pe"}},
      {"lorentz_u", {"lorentz_shift_u", "lorentzDriftU"}, {"lorentz_shift_v", "shift_u"}},
      {"polynomial_axes", {"polynomial_axis"}, {"polynomials", "polynomial_coefficients"}},
  }));
  CAPTURE(wanted);
  for (const char* name : near) CHECK(std::pair(name, io::is_near_miss(name, wanted)) == std::pair(name, true));
  for (const char* name : unrelated) CHECK(std::pair(name, io::is_near_miss(name, wanted)) == std::pair(name, false));
}

TEST_CASE("A near miss of an absent optional column is refused, naming both", "[columns]") {
  const io::Schema schema{"t", {io::event_field(), {"gains", Type::int32, 1, 0}, {"gain", Type::float32, 1, 1}}};
  CHECK_THROWS_WITH(OneTable("event,gian\n1,2\n")->read_all(schema),
                    ContainsSubstring("t.csv: there is no column gain, but there is 'gian'"));
  CHECK_THROWS_WITH(OneTable("evetn,gain\n1,2\n")->read_all(schema), ContainsSubstring("no column event, but"));
  CHECK(OneTable("event,gain,gian\n1,2,3\n")->read_all({"t", {schema.fields[2]}}).column<float>("gain")[0] == 2);
  // A column that is read is no near miss.
  CHECK(OneTable("event,gains,eta\n1,2,3\n")->read_all(schema).column<float>("gain")[0] == 1);

  const OneTable probed("event,time,time_err,covs_0,covs_1\n");
  CHECK(io::has_optional_column(*probed, schema, "time"));
  CHECK(!io::has_optional_column(*probed, schema, "energy"));
  CHECK_THROWS_WITH(io::has_optional_column(*probed, schema, "time_error"), ContainsSubstring("'time_err'"));
  CHECK_THROWS_WITH(io::has_optional_column(*probed, schema, "cov"), ContainsSubstring("'covs_0'"));
}

TEST_CASE("A near miss of an absent optional table is refused, naming both", "[columns]") {
  const Sandbox sandbox;
  for (const char* name : {"stack_correction", "Pads", "polynomials", "truth"}) {
    sandbox.write(fmt::format("data/{}.csv", name), "x\n");
  }
  const auto dataset = io::open_dataset(sandbox / "data");
  CHECK(io::has_optional_table(*dataset, "pads"));
  CHECK(!io::has_optional_table(*dataset, "polynomial_axes"));
  CHECK_THROWS_WITH(io::has_optional_table(*dataset, "stack_corrections"),
                    ContainsSubstring("no table stack_corrections, but there is 'stack_correction'"));
}

TEST_CASE("An array in CSV has the width that is wanted", "[columns]") {
  const io::Schema schema{"t", {{"adc", Type::int32, 2, 0}, {"time", Type::float32, 1, 0}}};
  const auto [header, message] = GENERATE(table<std::string, std::string>({
      {"adc_0,adc_1,adc_2", "column adc: it has 3 entries in a row, and must have 2"},
      {"adc", "column adc: it has 1 entry in a row, and must have 2"},
      {"adc_1,adc_2", "column adc_0 is missing"},
      {"adc0,adc1", "no column adc, but there is 'adc0'"},
      {"time_0,time_1", "column time: it has 2 entries in a row, and must have 1"},
  }));
  CHECK_THROWS_WITH(OneTable(header + "\n")->read_all(schema), ContainsSubstring(message));
  CHECK(OneTable("time_0,x\n5,6\n")->read_all(schema).column<float>("time")[0] == 5);
}

/// Rows of `track`, `row` and the other columns of the header, which `cells` gives with them.
template <class Cells>
void require_single(const std::string& others, int rows, const Cells& cells) {
  std::string text = "track,row," + others + "\n";
  for (int k = 0; k < rows; ++k) text += cells(k) + "\n";
  const io::Schema schema{"t", {io::event_field(), {"track", Type::int32}, {"row", Type::int32}}, {"track", "row"}};
  io::require_single_event(*OneTable(text), schema);
}

TEST_CASE("Two collisions are not taken for one, whatever separates them", "[columns]") {
  const auto names = [](const std::string& column) { return ContainsSubstring("differ in '" + column + "'"); };
  const auto in_blocks = [](int k) { return fmt::format("1,{},{},{}", k % 50, k, k / 50); };
  CHECK_THROWS_WITH(require_single("index,shot", 100, in_blocks), names("shot") && ContainsSubstring("rows 1 and 51"));
  const auto one_repeat = [](int k) { return fmt::format("1,{},{}.root", k == 99 ? 0 : k, k < 50 ? "a" : "b"); };
  CHECK_THROWS_WITH(require_single("file", 100, one_repeat), names("file"));
  const auto shuffled = [](int k) { return fmt::format("1,{},{}", k < 40 ? k / 2 : k, k % 2); };
  CHECK_THROWS_WITH(require_single("bunch", 400, shuffled), names("bunch"));
  const auto one_row_each = [](int k) { return fmt::format("1,1,{}", k); };
  CHECK_THROWS_WITH(require_single("pulse", 5, one_row_each), names("pulse"));
  const auto within_runs = [](int k) { return fmt::format("1,{},{},{}", k % 5, k / 10, k / 5 % 2); };
  CHECK_THROWS_WITH(require_single("run,spill", 20, within_runs), names("spill"));
  const auto unlabelled = [](int k) { return fmt::format("1,{},0", k % 50); };
  CHECK_THROWS_WITH(require_single("side", 100, unlabelled), ContainsSubstring("Add a column event"));

  const auto distinct_ids = [](int k) { return fmt::format("{},0,{}", k, k / 3); };
  for (const char* name : {"EventID", "evt_nb", "EventInfo.eventNumber", "fIndexCollisions", "entry"}) {
    CHECK_THROWS_WITH(require_single(name, 6, distinct_ids), ContainsSubstring("numbers the events, name it event"));
  }
  const auto two_runs = [](int k) { return fmt::format("1,{},0,{}", k, 101 + k / 3); };
  CHECK_THROWS_WITH(require_single("event,RunNumber", 6, two_runs),
                    ContainsSubstring("row 4, column RunNumber: it changes within an event"));
  CHECK_THROWS_WITH(require_single("event,runs", 6, two_runs), ContainsSubstring("no column run, but"));
}

TEST_CASE("One event is taken for one, whatever its other columns hold", "[columns]") {
  CHECK_NOTHROW(require_single("layer,EventID,index_in_event", 100,
                               [](int k) { return fmt::format("{},{},{},7,{}", k % 10, k / 10, k / 10, k); }));
  // Two clusters of a track in one pad row.
  CHECK_NOTHROW(require_single("drift,pads", 100, [](int k) { return fmt::format("1,{},{}.5,{}", k % 98, k, k % 5); }));
  CHECK_NOTHROW(require_single("run", 100, [](int k) { return fmt::format("1,{},{}", k % 50, k / 50); }));
  CHECK_NOTHROW(require_single("event,RunNumber", 6, [](int k) { return fmt::format("1,0,{},{}", k, k / 3); }));
}

}  // namespace
}  // namespace kreco::testing
