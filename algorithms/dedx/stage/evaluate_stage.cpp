// `mode: evaluate`

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <variant>

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/core/pipeline/batch.hpp"
#include "kreco/core/polynomials/mixed_evaluator.hpp"
#include "kreco/core/polynomials/precision.hpp"
#include "kreco/dedx/stage/modes.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {
namespace {

bool needs_double(const Catalogue& catalogue) {
  return std::ranges::any_of(catalogue.single_errors,
                             [](double error) { return error > polynomials::rounding_tolerance; }) ||
         std::ranges::any_of(catalogue.definitions, [](const auto& each) { return polynomials::exceeds_single(each); });
}

/// For a polynomial with no grid and no record from a fit, only the points can show that its terms cancel.
/// This looks at a few points: of a polynomial's first batch, and of the batches 1, 2, 4, 8 and so on.
class CancellationWatch {
 public:
  void sample(const Catalogue& catalogue, const io::Table& points, const Coordinates& coordinates) {
    constexpr std::size_t samples_per_batch = 8;
    const auto ids = points.column<std::uint32_t>("polynomial");
    const auto values = points.column<float>(coordinates.name);
    const bool looks_at_all = std::has_single_bit(++batches_);
    for (std::size_t row = 0; row < ids.size(); row += divide_up(ids.size(), samples_per_batch)) {
      const auto place = catalogue.find(ids[row]);
      if (place && !looks_at_all && watched_.contains(*place) && watched_.at(*place).first_batch != batches_) continue;
      if (!place || !catalogue.definitions[*place].grid.empty()) continue;
      const polynomials::Definition& definition = catalogue.definitions[*place];
      const auto point = values.subspan(row * coordinates.width, definition.shape.dim);
      if (!std::ranges::all_of(point, [](float value) { return std::isfinite(value); })) continue;
      watched_.try_emplace(*place, definition, batches_).first->second.add({point.begin(), point.end()});
    }
  }

  [[nodiscard]] Count count() const {
    constexpr double noticeable = 1e-3;
    const auto cancelling = std::ranges::count_if(watched_, [](const auto& entry) {
      return entry.second.largest_value > 0 && entry.second.largest_error > noticeable * entry.second.largest_value;
    });
    return {"", static_cast<std::size_t>(cancelling), watched_.size(), Count::Warn::if_any,
            "polynomials have terms that cancel in single precision at these points. Set dedx.precision to double"};
  }

 private:
  struct Watched {
    polynomials::CellRounding rounding;
    std::size_t first_batch;
    double largest_value = 0;
    double largest_error = 0;

    Watched(const polynomials::Definition& definition, std::size_t batch) : rounding(definition), first_batch(batch) {}

    void add(std::vector<double> x) {
      largest_value = std::max(largest_value, std::abs(rounding.value(0, x)));
      for (double& coordinate : x) coordinate = std::abs(coordinate);
      largest_error = std::max(largest_error, rounding.error<float>(0, x));
    }
  };

  std::size_t batches_ = 0;
  std::map<std::size_t, Watched> watched_;  ///< by place in the catalogue
};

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
    return {{points_schema(x_, type)}, {values_schema(type)}, "point", "points"};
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
