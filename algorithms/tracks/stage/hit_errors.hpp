#pragma once

// Errors for hits that have none of their own.

#include <span>

#include "kreco/core/teams/id_index.hpp"
#include "kreco/tracks/data.hpp"
#include "kreco/tracks/stage/tables.hpp"

namespace kreco::tracks {

class HitErrors {
 public:
  /// `by_module` is empty, or has an entry for each module. `common` serves where it has none.
  HitErrors(const Variances& common, std::span<const ModuleVariances> by_module);

  /// Gives hits on modules their `var_u` and `var_v`. Those last until the next call.
  void add_local(const Exec& exec, Hits& hits);
  /// Gives hits without modules the `cov` of a barrel about the z axis: u runs round that, and v along it.
  void add_global(const Exec& exec, Hits& hits);

 private:
  Variances common_;
  IdIndex index_;
  View<const Variances*> by_module_;
  Buffer<float> errors_{"kreco::tracks::hit_errors"};
};

}  // namespace kreco::tracks
