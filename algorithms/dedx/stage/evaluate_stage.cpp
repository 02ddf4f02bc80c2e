// `mode: evaluate`

#include <algorithm>
#include <variant>

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/batch.hpp"
#include "kreco/core/polynomials/mixed_evaluator.hpp"
#include "kreco/core/polynomials/precision.hpp"
#include "kreco/dedx/stage/cancellation_watch.hpp"
#include "kreco/dedx/stage/modes.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {
namespace {

bool needs_double(const Catalogue& catalogue) {
  return std::ranges::any_of(catalogue.single_errors,
                             [](double error) { return error > polynomials::rounding_tolerance; }) ||
         std::ranges::any_of(catalogue.definitions, [](const auto& each) { return polynomials::exceeds_single(each); });
}

class EvaluateStage : public Stage {
 public:
  explicit EvaluateStage(Precision precision) : precision_(precision) {}

  [[nodiscard]] std::string leading_table() const override { return "points"; }

  Plan plan(const Sources& sources) override {
    x_ = Coordinates::in(sources.tables);
    io::require_conditions(sources.conditions, "polynomials");
    catalogue_ = precision_ == Precision::float32 ? read_polynomials<float>(sources.conditions)
                                                  : read_polynomials<double>(sources.conditions);
    in_double_ = precision_ == Precision::automatic ? needs_double(catalogue_) : precision_ == Precision::float64;
    const io::Type type = in_double_ ? io::Type::float64 : io::Type::float32;
    return {.needs = {points_schema(x_, type)},
            .makes = {values_schema(type)},
            .item = "point",
            .item_table = "points",
            .needs_one_worker = true};
  }

  void prepare(const io::DatasetReader& /*conditions*/, const LaunchSettings& /*launch*/) override {
    if (in_double_) {
      evaluator_ = make_evaluator<double>();
    } else {
      evaluator_ = make_evaluator<float>();
    }
  }

  void run(const Batch& batch) override {
    const Columns& points = batch.input("points");
    Columns& values = batch.output("values");
    values.resize(batch.exec, points.rows());
    const auto evaluate = [&]<class Real>(const Evaluator<Real>& evaluator) {
      const View<const Real**> x = points[x_.name];
      evaluator->run(batch.exec, points["polynomial"], x, values["value"]);
    };
    std::visit(evaluate, evaluator_);
    if (!in_double_) cancellation_.sample(catalogue_, points.as_read()->table, x_);
  }

  [[nodiscard]] Summary summary() const override { return {{}, {cancellation_.count()}}; }

 private:
  template <class Real>
  using Evaluator = std::unique_ptr<polynomials::MixedEvaluator<Real>>;

  template <class Real>
  [[nodiscard]] Evaluator<Real> make_evaluator() const {
    return std::make_unique<polynomials::MixedEvaluator<Real>>(
        catalogue_.ids, polynomials::PolynomialSet<Real>(catalogue_.definitions));
  }

  Precision precision_;
  Coordinates x_;
  Catalogue catalogue_;
  bool in_double_ = false;
  std::variant<Evaluator<float>, Evaluator<double>> evaluator_;
  CancellationWatch cancellation_;
};

}  // namespace

std::unique_ptr<Stage> make_evaluate_stage(const Settings& settings) {
  return std::make_unique<EvaluateStage>(settings.precision);
}

}  // namespace kreco::dedx
