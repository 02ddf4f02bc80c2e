// `mode: evaluate`

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/records.hpp"
#include "kreco/core/pipeline/transfer.hpp"
#include "kreco/core/polynomials/mixed_evaluator.hpp"
#include "kreco/dedx/stage/modes.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {
namespace {

template <class Real>
class EvaluateStage : public PointsStage {
 public:
  [[nodiscard]] io::Schema input() const override { return points_schema(io::type_of<Real>()); }
  [[nodiscard]] std::vector<io::Schema> outputs() const override {
    return {{"values", {{"value", io::type_of<Real>()}}}};
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& /*launch*/) override {
    io::require_conditions(conditions, "polynomials");
    const Catalogue catalogue = read_polynomials<Real>(conditions);
    evaluator_ = std::make_unique<polynomials::MixedEvaluator<Real>>(
        catalogue.ids, polynomials::PolynomialSet<Real>(catalogue.definitions));
  }

  void process(io::EventBatch& batch, std::vector<io::Table>& results) override {
    const Exec exec;
    const io::Table& points = batch.table;
    results[0].resize(points.rows());
    const std::span<Real> column = results[0].column<Real>("value");
    const View<Real*> values =
        takes_device_routes ? values_.take(exec, column.size()) : View<Real*>(column.data(), column.size());
    evaluator_->run(exec, ids_(exec, points, "polynomial"),
                    View<const Real**>(x_(exec, points, x_name()).data(), points.rows(), width()), values);
    if (takes_device_routes) download(exec, values, column);
    exec.fence("kreco::dedx::values");
  }

  [[nodiscard]] std::vector<KernelReport> kernels() const override { return {}; }

 private:
  std::unique_ptr<polynomials::MixedEvaluator<Real>> evaluator_;
  Upload<std::uint32_t> ids_{"kreco::dedx::polynomial"};
  Upload<Real> x_{"kreco::dedx::x"};
  Buffer<Real> values_{"kreco::dedx::values"};
};

}  // namespace

std::unique_ptr<Stage> make_evaluate_stage(const Settings& settings) {
  if (settings.precision == Precision::float32) return std::make_unique<EvaluateStage<float>>();
  return std::make_unique<EvaluateStage<double>>();
}

}  // namespace kreco::dedx
