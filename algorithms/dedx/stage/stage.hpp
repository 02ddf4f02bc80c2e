#pragma once

#include <memory>

#include "kreco/core/pipeline/stage.hpp"

namespace kreco::dedx {

std::unique_ptr<Stage> make_stage();

}  // namespace kreco::dedx
