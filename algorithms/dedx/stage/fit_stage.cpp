// `mode: fit`. A cell's points may lie anywhere in the input, so all are kept until the end.

#include <cmath>
#include <map>

#include "kreco/core/io/records.hpp"
#include "kreco/core/pipeline/batch.hpp"
#include "kreco/core/polynomials/fit.hpp"
#include "kreco/dedx/stage/modes.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {
namespace {

struct CellRow {
  std::uint32_t polynomial = 0;
  int cell = 0;
  int points = 0;
  int rank = 0;
  double chi2 = 0;
};

auto cells_layout() {
  return io::RecordLayout<CellRow>("fit_cells")
      .column("polynomial", &CellRow::polynomial)
      .column("cell", &CellRow::cell)
      .column("points", &CellRow::points)
      .column("rank", &CellRow::rank)
      .column("chi2", &CellRow::chi2);
}

class FitStage : public Stage {
 public:
  explicit FitStage(const Settings& settings) : settings_(settings) {}

  [[nodiscard]] std::string leading_table() const override { return "points"; }

  Plan plan(const Sources& sources) override {
    const io::DatasetReader& conditions = sources.conditions;
    x_ = Coordinates::in(sources.tables);
    bool has_grid = false;
    // Axes without shapes are refused there, since ignoring them would fit something else than the user meant.
    shapes_are_given_ =
        io::has_optional_table(conditions, "polynomials") || io::has_optional_table(conditions, "polynomial_axes");
    if (shapes_are_given_) {
      const Catalogue given = read_shapes(conditions);
      has_grid = given.has_grid();
      for (std::size_t k = 0; k < given.ids.size(); ++k) {
        tasks_[given.ids[k]] = {given.definitions[k].shape, given.definitions[k].grid};
      }
    } else if (const auto flaw = find_flaw(own_shape())) {
      if (flaw->member == "degree") throw ParameterError("dedx.degree", flaw->complaint);
      throw InputError("points: the width of x " + flaw->complaint);
    }
    std::vector<io::Schema> results = polynomial_schemas(has_grid);
    results.push_back(fit_cells_schema());
    return {{fit_points_schema(x_)}, results, "point", "points", true};
  }

  void prepare(const io::DatasetReader& /*conditions*/, const LaunchSettings& launch) override {
    fitter_ = std::make_unique<polynomials::Fitter>(launch, "dedx");
  }

  void run(const Batch& batch) override {
    const io::Table& points = batch.input("points").as_read()->table;
    const auto ids = points.column<std::uint32_t>("polynomial");
    const auto x = points.column<double>(x_.name);
    const auto y = points.column<double>("y");
    const auto weight = points.column<double>("weight");
    for (std::size_t row = 0; row < ids.size(); ++row) {
      Task& task = task_for(row, ids[row]);
      for (int axis = 0; axis < task.shape.dim; ++axis) {
        const double value = x[row * x_.width + axis];
        if (!std::isfinite(value))
          throw RowError("points", row, points.schema().fields[1].entry_name(axis), "must be finite");
        task.samples.x.push_back(value);
      }
      if (!std::isfinite(y[row])) throw RowError("points", row, "y", "must be finite");
      if (!std::isfinite(weight[row]) || weight[row] < 0) {
        throw RowError("points", row, "weight", "must be finite and at least 0");
      }
      ++points_;
      weightless_points_ += static_cast<int>(weight[row] == 0);
      task.samples.y.push_back(y[row]);
      task.samples.weight.push_back(weight[row]);
    }
  }

  std::vector<io::Table> finish() override {
    Catalogue fitted;
    std::vector<CellRow> cells;
    for (auto& [id, task] : tasks_) {
      polynomials::Fit fit = solve(id, task);
      for (int number = 0; const polynomials::CellFit& cell : fit.cells) {
        cells.push_back({id, number++, cell.points, cell.rank, cell.chi2});
        used_points_ += cell.points;
        deficient_cells_ += static_cast<int>(cell.rank < task.shape.terms());
      }
      fitted.add(id, std::move(fit.polynomial), fit.single_error);
      task.samples = {};
    }
    cells_ = cells.size();
    std::vector<io::Table> results = polynomial_tables(fitted);
    results.push_back(cells_layout().to_table(std::move(cells)));
    return results;
  }

  [[nodiscard]] Summary summary() const override {
    return {
        {fitter_->kernel()},
        {{"zero_weight", weightless_points_, points_, Warn::if_most, "points are skipped, as their weight is 0"},
         {"off_grid", points_ - weightless_points_ - used_points_, points_, Warn::if_most,
          "points are skipped, as their x is outside the grid of polynomial_axes"},
         {"deficient_cells", deficient_cells_, cells_, Warn::if_any,
          "cells have points that do not determine every term, and those terms were dropped. See rank in fit_cells"}}};
  }

 private:
  struct Task {
    polynomials::Shape shape{};
    polynomials::Grid grid{};
    polynomials::Samples samples{};
  };

  [[nodiscard]] polynomials::Shape own_shape() const {
    return {x_.width, settings_.degree, settings_.interaction_only};
  }

  Task& task_for(std::size_t row, std::uint32_t id) {
    if (!shapes_are_given_) return tasks_.try_emplace(id, Task{own_shape()}).first->second;
    const auto entry = tasks_.find(id);
    if (entry == tasks_.end()) throw polynomials::unknown_polynomial("points", row, id);
    if (entry->second.shape.dim > x_.width) throw polynomials::narrow_point(row, id, entry->second.shape.dim, x_.width);
    return entry->second;
  }

  polynomials::Fit solve(std::uint32_t id, const Task& task) {
    try {
      return fitter_->fit(task.shape, task.grid, task.samples);
    } catch (const ParameterError&) {
      throw;
    } catch (const InputError& error) {
      throw InputError("polynomial " + std::to_string(id) + ": " + error.what());
    }
  }

  Settings settings_;
  Coordinates x_;
  std::unique_ptr<polynomials::Fitter> fitter_;
  bool shapes_are_given_ = false;
  std::map<std::uint32_t, Task> tasks_;
  std::size_t points_ = 0;
  std::size_t weightless_points_ = 0;
  std::size_t used_points_ = 0;
  std::size_t cells_ = 0;
  std::size_t deficient_cells_ = 0;
};

}  // namespace

io::Schema fit_points_schema(const Coordinates& x) {
  io::Schema schema = points_schema(x, io::Type::float64);
  schema.fields.push_back({"y", io::Type::float64});
  schema.fields.push_back({"weight", io::Type::float64, 1, 1});
  return schema;
}

io::Schema fit_cells_schema() { return cells_layout().schema(); }

std::unique_ptr<Stage> make_fit_stage(const Settings& settings) { return std::make_unique<FitStage>(settings); }

}  // namespace kreco::dedx
