// `mode: evaluate`

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/core/pipeline/batch.hpp"
#include "kreco/core/polynomials/mixed_evaluator.hpp"
#include "kreco/dedx/stage/modes.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {
namespace {

template <class Real>
class EvaluateStage : public Stage {
 public:
  [[nodiscard]] std::string leading_table() const override { return "points"; }

  Plan plan(const Sources& sources) override {
    x_ = Coordinates::in(sources.tables);
    return {{points_schema(x_, io::type_of<Real>())}, {values_schema(io::type_of<Real>())}, "point", "points"};
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& /*launch*/) override {
    io::require_conditions(conditions, "polynomials");
    const Catalogue catalogue = read_polynomials<Real>(conditions);
    evaluator_ = std::make_unique<polynomials::MixedEvaluator<Real>>(
        catalogue.ids, polynomials::PolynomialSet<Real>(catalogue.definitions));
  }

  void run(const Batch& batch) override {
    const Columns& points = batch.input("points");
    Columns& values = batch.output("values");
    values.resize(batch.exec, points.rows());
    const View<const Real**> x = points[x_.name];
    evaluator_->run(batch.exec, points["polynomial"], x, values["value"]);
  }

  [[nodiscard]] Summary summary() const override { return {}; }

 private:
  Coordinates x_;
  std::unique_ptr<polynomials::MixedEvaluator<Real>> evaluator_;
};

}  // namespace

std::unique_ptr<Stage> make_evaluate_stage(const Settings& settings) {
  if (settings.precision == Precision::float32) return std::make_unique<EvaluateStage<float>>();
  return std::make_unique<EvaluateStage<double>>();
}

}  // namespace kreco::dedx
