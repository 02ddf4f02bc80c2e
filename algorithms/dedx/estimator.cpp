#include "kreco/dedx/estimator.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kreco/core/errors.hpp"
#include "kreco/core/teams/column_checks.hpp"
#include "kreco/core/teams/segments.hpp"
#include "kreco/dedx/kernels/steps.hpp"

namespace kreco::dedx {
namespace {

void check_columns(const EnergyLoss& loss, int rows) {
  if (!have_rows(rows, loss.track, loss.dedx_tot, loss.dedx_max, loss.stack_tot, loss.stack_max, loss.n_clusters,
                 loss.n_sub_threshold, loss.n_rejected)) {
    throw InputError("dedx: every column must have " + std::to_string(rows) + " rows");
  }
}

}  // namespace

struct DeviceConditions::Contents {
  Parameters parameters;
  Calibration calibration;

  Contents(const Parameters& given, const Conditions& conditions)
      : parameters(given), calibration(make_calibration(conditions, given)) {}
};

DeviceConditions::DeviceConditions(const Parameters& parameters, const Conditions& conditions) {
  check(parameters);
  check(conditions, parameters);
  contents_ = std::make_shared<const Contents>(parameters, conditions);
}

struct Estimator::Workspace {
  Grouper group;
  TeamKernel average;

  Buffer<float> c_tot{"kreco::dedx::c_tot"};
  Buffer<float> c_max{"kreco::dedx::c_max"};
  Buffer<std::uint32_t> track{"kreco::dedx::track"};
  Buffer<float> dedx_tot{"kreco::dedx::dedx_tot"};
  Buffer<float> dedx_max{"kreco::dedx::dedx_max"};
  Buffer<float> stack_tot{"kreco::dedx::stack_tot"};
  Buffer<float> stack_max{"kreco::dedx::stack_max"};
  Buffer<int> n_clusters{"kreco::dedx::n_clusters"};
  Buffer<int> n_sub_threshold{"kreco::dedx::n_sub_threshold"};
  Buffer<int> n_rejected{"kreco::dedx::n_rejected"};

  explicit Workspace(const LaunchSettings& launch) : group(launch), average("dedx", "average", launch, 32) {}

  EnergyLoss take_result(const Exec& exec, std::size_t tracks) {
    const auto by_stack = [&]<class T>(Buffer<T>& buffer) {
      return View<T* [stack_count]>(buffer.take(exec, tracks * stack_count).data(), tracks);
    };
    return {{},
            track.take(exec, tracks),
            dedx_tot.take(exec, tracks),
            dedx_max.take(exec, tracks),
            by_stack(stack_tot),
            by_stack(stack_max),
            by_stack(n_clusters),
            by_stack(n_sub_threshold),
            n_rejected.take(exec, tracks)};
  }
};

Estimator::Estimator(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch)
    : Estimator(DeviceConditions(parameters, conditions), launch) {}

Estimator::Estimator(DeviceConditions conditions, const LaunchSettings& launch)
    : conditions_(std::move(conditions)), workspace_(std::make_unique<Workspace>(launch)) {}

Estimator::~Estimator() = default;
Estimator::Estimator(Estimator&&) noexcept = default;
Estimator& Estimator::operator=(Estimator&&) noexcept = default;

EnergyLoss Estimator::run(const Exec& exec, const Clusters& clusters) {
  return run(exec, clusters, [&](int tracks) { return workspace_->take_result(exec, tracks); });
}

EnergyLoss Estimator::run(const Exec& exec, const Clusters& clusters, const std::function<EnergyLoss(int)>& place) {
  const Kokkos::Profiling::ScopedRegion region("kreco::dedx");
  Workspace& work = *workspace_;
  const auto& [parameters, calibration] = *conditions_.contents_;
  const std::size_t rows = clusters.track.size();
  if (!have_rows(rows, clusters.sector, clusters.row, clusters.pad, clusters.q_tot, clusters.q_max, clusters.snp,
                 clusters.tgl, clusters.z, clusters.rel_time, clusters.sub_threshold)) {
    throw InputError("clusters: the columns differ in their number of rows");
  }
  const int largest_event = largest_segment(exec, "kreco::dedx::check_events", clusters.events, rows);

  const ByCharge<float*> charges{work.c_tot.take(exec, rows + lane_count).data(),
                                 work.c_max.take(exec, rows + lane_count).data()};
  correct(exec, parameters, calibration, clusters, charges);
  const Groups groups = work.group(exec, clusters, largest_event);
  const int tracks = groups.tracks.extent_int(0);
  EnergyLoss result = place(tracks);
  check_columns(result, tracks);
  result.events = groups.events;
  average(exec, work.average, parameters, groups, charges, result);
  return result;
}

void Estimator::set_conditions(DeviceConditions conditions) { conditions_ = std::move(conditions); }

std::vector<KernelReport> Estimator::kernels() const {
  return {workspace_->group.report(), workspace_->average.report()};
}

}  // namespace kreco::dedx
