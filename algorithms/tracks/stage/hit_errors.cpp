#include "kreco/tracks/stage/hit_errors.hpp"

#include <algorithm>
#include <vector>

namespace kreco::tracks {
namespace {

IdIndex index_of(std::span<const ModuleVariances> modules) {
  std::vector<std::uint32_t> ids(modules.size());
  std::ranges::transform(modules, ids.begin(), &ModuleVariances::module);
  return {"kreco::tracks::modules_with_errors", ids};
}

}  // namespace

HitErrors::HitErrors(const Variances& common, std::span<const ModuleVariances> by_module)
    : common_(common),
      index_(index_of(by_module)),
      by_module_(copy_to_device<Variances>("kreco::tracks::module_errors",
                                           std::vector<Variances>(by_module.begin(), by_module.end()))) {}

void HitErrors::add_local(const Exec& exec, Hits& hits) {
  const std::size_t rows = hits.hit.size();
  float* const var_u = errors_.take(exec, 2 * rows).data();
  float* const var_v = var_u + rows;
  const int* const module = hits.module.data();
  const Variances* const by_module = by_module_.data();
  const Variances common = common_;
  const IdIndex index = index_;
  Kokkos::parallel_for(
      "kreco::tracks::local_errors", Range(exec, 0, hits.hit.extent_int(0)), KOKKOS_LAMBDA(int row) {
        const int place = index.find(module[row]);
        const Variances own = place < 0 ? common : by_module[place];
        var_u[row] = own.var_u;
        var_v[row] = own.var_v;
      });
  hits.var_u = View<const float*>(var_u, rows);
  hits.var_v = View<const float*>(var_v, rows);
}

void HitErrors::add_global(const Exec& exec, Hits& hits) {
  const std::size_t rows = hits.hit.size();
  const View<float* [6]> cov(errors_.take(exec, 6 * rows).data(), rows);
  const float* const x = hits.x.data();
  const float* const y = hits.y.data();
  const Variances common = common_;
  Kokkos::parallel_for(
      "kreco::tracks::global_errors", Range(exec, 0, hits.hit.extent_int(0)), KOKKOS_LAMBDA(int row) {
        const float scale = common.var_u / (x[row] * x[row] + y[row] * y[row]);
        cov(row, 0) = scale * y[row] * y[row];
        cov(row, 1) = -scale * x[row] * y[row];
        cov(row, 3) = scale * x[row] * x[row];
        cov(row, 2) = cov(row, 4) = 0.0f;
        cov(row, 5) = common.var_v;
      });
  hits.cov = cov;
}

}  // namespace kreco::tracks
