#pragma once

// Each mode is a stage of its own.

#include <memory>

#include "kreco/core/pipeline/stage.hpp"
#include "kreco/dedx/stage/tables.hpp"

namespace kreco::dedx {

/// A mode is made from settings that have been read.
class ModeStage : public Stage {
 public:
  void configure(io::Config& /*config*/) final {}
};

/// A mode whose input is the table `points`, where `x` is as wide as the user made it.
class PointsStage : public ModeStage {
 public:
  void inspect(const io::DatasetReader& input) final {
    // One coordinate may be called x or x_0.
    if (input.width_of("points", "x") <= 1 && input.width_of("points", "x_0") == 1) x_name_ = "x_0";
    width_ = std::max(input.width_of("points", x_name_), 1);
    const auto has = [&](int entry) { return input.width_of("points", "x_" + std::to_string(entry)) > 0; };
    if (has(width_) || has(width_ + 1)) {
      throw InputError(input.location("points") +
                       ": the coordinates must be one column x, or x_0, x_1, ... with no gap");
    }
  }

  [[nodiscard]] std::optional<std::string> item_name() const final { return "point"; }

 protected:
  [[nodiscard]] io::Schema points_schema(io::Type type) const {
    return {"points", {{"polynomial", io::Type::uint32, 1, 0}, {x_name_, type, width_}}};
  }
  [[nodiscard]] const std::string& x_name() const { return x_name_; }
  [[nodiscard]] int width() const { return width_; }

 private:
  std::string x_name_ = "x";
  int width_ = 1;
};

std::unique_ptr<Stage> make_tracks_stage(const Settings& settings);
std::unique_ptr<Stage> make_evaluate_stage(const Settings& settings);
std::unique_ptr<Stage> make_fit_stage(const Settings& settings);

}  // namespace kreco::dedx
