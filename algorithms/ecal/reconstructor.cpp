#include "kreco/ecal/reconstructor.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kreco/core/errors.hpp"
#include "kreco/core/teams/column_checks.hpp"
#include "kreco/ecal/kernels/steps.hpp"

namespace kreco::ecal {
namespace {

void check_columns(const RecHits& hits, int rows) {
  if (!have_rows(rows, hits.channel, hits.amplitude, hits.energy, hits.time, hits.time_error, hits.chi2, hits.flags,
                 hits.bx_amplitude)) {
    throw InputError("rechits: every column must have " + std::to_string(rows) + " rows");
  }
}

}  // namespace

struct DeviceConditions::Contents {
  Parameters parameters;
  Detector detector;
  TimeBiasTable time_bias;

  Contents(const Parameters& given, const Conditions& conditions)
      : parameters(given), detector(make_detector(conditions, given)), time_bias(make_time_bias_table(conditions)) {}
};

DeviceConditions::DeviceConditions(const Parameters& parameters, const Conditions& conditions) {
  check(parameters);
  check(conditions, parameters);
  contents_ = std::make_shared<const Contents>(parameters, conditions);
}

struct Reconstructor::Workspace {
  TeamKernel minimize;
  TeamKernel time;

  Buffer<Frame> frames{"kreco::ecal::frames"};
  Buffer<int> kept{"kreco::ecal::kept"};
  Buffer<std::uint32_t> channel{"kreco::ecal::channel"};
  Buffer<float> amplitude{"kreco::ecal::amplitude"};
  Buffer<float> energy{"kreco::ecal::energy"};
  Buffer<float> hit_time{"kreco::ecal::time"};
  Buffer<float> time_error{"kreco::ecal::time_error"};
  Buffer<float> chi2{"kreco::ecal::chi2"};
  Buffer<std::uint32_t> flags{"kreco::ecal::flags"};
  Buffer<float> bx_amplitude{"kreco::ecal::bx_amplitude"};

  explicit Workspace(const LaunchSettings& launch)
      : minimize("ecal", "minimize", launch, 32), time("ecal", "time", launch, 32) {}

  RecHits take_rechits(const Exec& exec, int rows) {
    return {{},
            channel.take(exec, rows),
            amplitude.take(exec, rows),
            energy.take(exec, rows),
            hit_time.take(exec, rows),
            time_error.take(exec, rows),
            chi2.take(exec, rows),
            flags.take(exec, rows),
            View<float* [pulse_count]>(bx_amplitude.take(exec, std::size_t{pulse_count} * rows).data(), rows)};
  }
};

Reconstructor::Reconstructor(const Parameters& parameters, const Conditions& conditions, const LaunchSettings& launch)
    : Reconstructor(DeviceConditions(parameters, conditions), launch) {}

Reconstructor::Reconstructor(DeviceConditions conditions, const LaunchSettings& launch)
    : conditions_(std::move(conditions)), workspace_(std::make_unique<Workspace>(launch)) {}

Reconstructor::~Reconstructor() = default;
Reconstructor::Reconstructor(Reconstructor&&) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&&) noexcept = default;

RecHits Reconstructor::run(const Exec& exec, const Digis& digis) {
  return run(exec, digis, [&](int rows) { return workspace_->take_rechits(exec, rows); });
}

RecHits Reconstructor::run(const Exec& exec, const Digis& digis, const std::function<RecHits(int)>& place) {
  const Kokkos::Profiling::ScopedRegion region("kreco::ecal");
  Workspace& work = *workspace_;
  const auto& [parameters, detector, time_bias] = *conditions_.contents_;
  const std::size_t frames = digis.channel.extent(0);
  if (!have_rows(frames, digis.adc, digis.gain)) {
    throw InputError("digis: channel, adc and gain differ in their number of rows");
  }

  Batch batch{detector, digis, work.frames.take(exec, frames), {}};
  const int unknown_frames = classify(exec, parameters, batch);
  const View<int*> kept = work.kept.take(exec, frames);
  const int rows = list_kept_frames(exec, batch.frames, kept);
  batch.rechits = place(rows);
  check_columns(batch.rechits, rows);
  batch.rechits.frame = Kokkos::subview(kept, Kokkos::make_pair(0, rows));
  batch.rechits.unknown_frames = unknown_frames;
  multifit(exec, work.minimize, parameters, batch);
  if (parameters.time_method == TimeMethod::ratio) ratio_time(exec, work.time, parameters, batch);
  calibrate(exec, parameters, time_bias, batch);
  return batch.rechits;
}

void Reconstructor::set_conditions(DeviceConditions conditions) { conditions_ = std::move(conditions); }

std::vector<KernelReport> Reconstructor::kernels() const {
  return {workspace_->minimize.report(), workspace_->time.report()};
}

}  // namespace kreco::ecal
