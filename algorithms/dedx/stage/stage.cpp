#include "kreco/dedx/stage/stage.hpp"

#include "kreco/dedx/stage/modes.hpp"
#include "kreco/dedx/stage/polynomial_tables.hpp"

namespace kreco::dedx {
namespace {

/// Stands for the mode that the configuration names.
class DedxStage : public Stage {
 public:
  void configure(io::Config& config) override {
    const Settings settings = read_settings(config);
    if (settings.mode == Mode::tracks) mode_ = make_tracks_stage(settings);
    if (settings.mode == Mode::evaluate) mode_ = make_evaluate_stage(settings);
    if (settings.mode == Mode::fit) mode_ = make_fit_stage(settings);
  }

  [[nodiscard]] std::vector<io::Schema> other_tables() const override {
    std::vector<io::Schema> tables = polynomial_schemas(true);
    tables.push_back(make_fit_stage({})->input());
    tables.back().fields.push_back({"x_0", io::Type::float64});
    return tables;
  }

  void inspect(const io::DatasetReader& input) override { mode_->inspect(input); }
  [[nodiscard]] io::Schema input() const override { return mode_->input(); }
  [[nodiscard]] std::vector<io::Schema> outputs() const override { return mode_->outputs(); }
  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    mode_->prepare(conditions, launch);
  }
  void process(io::EventBatch& batch, std::vector<io::Table>& results) override { mode_->process(batch, results); }
  void finish(std::vector<io::Table>& results) override { mode_->finish(results); }
  [[nodiscard]] bool needs_all_rows() const override { return mode_->needs_all_rows(); }
  [[nodiscard]] std::optional<std::string> item_name() const override { return mode_->item_name(); }
  [[nodiscard]] std::vector<KernelReport> kernels() const override { return mode_->kernels(); }
  [[nodiscard]] std::vector<std::string> warnings() const override { return mode_->warnings(); }

 private:
  std::unique_ptr<Stage> mode_ = make_tracks_stage({});
};

}  // namespace

std::unique_ptr<Stage> make_stage() { return std::make_unique<DedxStage>(); }

}  // namespace kreco::dedx
