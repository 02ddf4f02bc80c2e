#pragma once

#include <memory>

#include "kreco/core/pipeline/stage.hpp"

namespace kreco::vertices {

std::unique_ptr<Stage> make_stage();

}  // namespace kreco::vertices
