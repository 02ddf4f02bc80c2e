#pragma once

#include <memory>

#include "kreco/core/pipeline/stage.hpp"

namespace kreco::ecal {

std::unique_ptr<Stage> make_stage();

}  // namespace kreco::ecal
