// `mode: fit`. A cell's points may lie anywhere in the input, so all are kept until the end.

#include <cmath>
#include <map>

#include "kreco/core/io/records.hpp"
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

class FitStage : public PointsStage {
 public:
  explicit FitStage(const Settings& settings) : settings_(settings) {}

  [[nodiscard]] io::Schema input() const override {
    io::Schema schema = points_schema(io::Type::float64);
    schema.fields.push_back({"y", io::Type::float64});
    schema.fields.push_back({"weight", io::Type::float64, 1, 1});
    return schema;
  }

  [[nodiscard]] std::vector<io::Schema> outputs() const override {
    std::vector<io::Schema> tables = polynomial_schemas(has_grid_);
    tables.push_back(cells_layout().schema());
    return tables;
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    fitter_ = std::make_unique<polynomials::Fitter>(launch, "dedx");
    // Axes without shapes are refused there, since ignoring them would fit something else than the user meant.
    shapes_are_given_ = conditions.has("polynomials") || conditions.has("polynomial_axes");
    if (shapes_are_given_) {
      const Catalogue given = read_shapes(conditions);
      has_grid_ = given.has_grid();
      for (std::size_t k = 0; k < given.ids.size(); ++k) {
        tasks_[given.ids[k]] = {given.definitions[k].shape, given.definitions[k].grid};
      }
    } else if (const auto flaw = find_flaw(own_shape())) {
      if (flaw->member == "degree") throw ParameterError("dedx.degree", flaw->complaint);
      throw InputError("points: the width of x " + flaw->complaint);
    }
  }

  void process(io::EventBatch& batch, std::vector<io::Table>& /*results*/) override {
    const auto ids = batch.table.column<std::uint32_t>("polynomial");
    const auto x = batch.table.column<double>(x_name());
    const auto y = batch.table.column<double>("y");
    const auto weight = batch.table.column<double>("weight");
    for (std::size_t row = 0; row < ids.size(); ++row) {
      Task& task = task_for(row, ids[row]);
      for (int axis = 0; axis < task.shape.dim; ++axis) {
        const double value = x[row * width() + axis];
        if (!std::isfinite(value)) throw RowError("points", row, input().fields[1].entry_name(axis), "must be finite");
        task.samples.x.push_back(value);
      }
      if (!std::isfinite(y[row])) throw RowError("points", row, "y", "must be finite");
      if (!std::isfinite(weight[row]) || weight[row] < 0) {
        throw RowError("points", row, "weight", "must be finite and at least 0");
      }
      task.samples.y.push_back(y[row]);
      task.samples.weight.push_back(weight[row]);
    }
  }

  void finish(std::vector<io::Table>& results) override {
    Catalogue fitted;
    std::vector<CellRow> cells;
    for (auto& [id, task] : tasks_) {
      polynomials::Fit fit = solve(id, task);
      for (int number = 0; const polynomials::CellFit& cell : fit.cells) {
        cells.push_back({id, number++, cell.points, cell.rank, cell.chi2});
        deficient_cells_ += static_cast<int>(cell.rank < task.shape.terms());
      }
      fitted.add(id, std::move(fit.polynomial));
      task.samples = {};
    }
    cells_ = cells.size();
    results = polynomial_tables(fitted);
    results.push_back(cells_layout().to_table(std::move(cells)));
  }

  [[nodiscard]] bool needs_all_rows() const override { return true; }
  [[nodiscard]] std::vector<KernelReport> kernels() const override { return {fitter_->kernel()}; }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    if (deficient_cells_ == 0) return {};
    return {"warning: in " + std::to_string(deficient_cells_) + " of " + std::to_string(cells_) +
            " cells the points do not determine every term, and those terms were dropped. See rank in fit_cells"};
  }

 private:
  struct Task {
    polynomials::Shape shape{};
    polynomials::Grid grid{};
    polynomials::Samples samples{};
  };

  [[nodiscard]] polynomials::Shape own_shape() const { return {width(), settings_.degree, settings_.interaction_only}; }

  Task& task_for(std::size_t row, std::uint32_t id) {
    if (!shapes_are_given_) return tasks_.try_emplace(id, Task{own_shape()}).first->second;
    const auto entry = tasks_.find(id);
    if (entry == tasks_.end()) throw polynomials::unknown_polynomial("points", row, id);
    if (entry->second.shape.dim > width()) throw polynomials::narrow_point(row, id, entry->second.shape.dim, width());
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
  std::unique_ptr<polynomials::Fitter> fitter_;
  bool shapes_are_given_ = false;
  bool has_grid_ = false;
  std::map<std::uint32_t, Task> tasks_;
  std::size_t cells_ = 0;
  std::size_t deficient_cells_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_fit_stage(const Settings& settings) { return std::make_unique<FitStage>(settings); }

}  // namespace kreco::dedx
