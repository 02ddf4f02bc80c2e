#include "kreco/ecal/reconstructor.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kreco/core/errors.hpp"
#include "kreco/core/teams/column_checks.hpp"
#include "kreco/ecal/kernels/steps.hpp"

namespace kreco::ecal {
namespace {

void check_columns(const Digis& digis, const FrontEnd& front_end) {
  const auto require = [&](const char* name, const auto& column, bool is_used) {
    if (!have_rows(is_used ? digis.channel.extent(0) : 0, column)) {
      throw InputError(is_used ? "digis: channel and " + std::string(name) + " differ in their number of rows"
                               : "digis: " + std::string(name) + " must be empty for this front end");
    }
    if (column.extent(0) == 0 || column.extent_int(1) == front_end.samples) return;
    throw InputError("digis: " + std::string(name) + " must have " + std::to_string(front_end.samples) + " samples");
  };
  require("adc", digis.adc, front_end.has_cms_frames());
  require("waveform", digis.waveform, !front_end.has_cms_frames());
  require("gain", digis.gain, front_end.has_gains);
}

void check_columns(const RecHits& hits, int rows, int crossings) {
  if (!have_rows(rows, hits.channel, hits.amplitude, hits.energy, hits.time, hits.time_error, hits.chi2, hits.flags,
                 hits.bx_amplitude)) {
    throw InputError("rechits: every column must have " + std::to_string(rows) + " rows");
  }
  if (rows > 0 && hits.bx_amplitude.extent_int(1) != crossings) {
    throw InputError("rechits: bx_amplitude must have " + std::to_string(crossings) + " entries in a row");
  }
}

}  // namespace

struct DeviceConditions::Contents {
  Parameters parameters;
  Detector detector;
  TimeBiasTable time_bias;
  AnyFit any_fit;

  Contents(const Parameters& given, const Conditions& conditions)
      : parameters(given),
        detector(make_detector(conditions, given)),
        time_bias(make_time_bias_table(conditions)),
        any_fit(plan_any_fit(conditions, given)) {}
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
  Buffer<int> order{"kreco::ecal::order"};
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

  RecHits take_rechits(const Exec& exec, int rows, int crossings) {
    return {{},
            channel.take(exec, rows),
            amplitude.take(exec, rows),
            energy.take(exec, rows),
            hit_time.take(exec, rows),
            time_error.take(exec, rows),
            chi2.take(exec, rows),
            flags.take(exec, rows),
            View<float**>(bx_amplitude.take(exec, static_cast<std::size_t>(crossings) * rows).data(), rows, crossings)};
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
  const int crossings = conditions_.contents_->parameters.front_end.crossings();
  return run(exec, digis, [&](int rows) { return workspace_->take_rechits(exec, rows, crossings); });
}

RecHits Reconstructor::run(const Exec& exec, const Digis& digis, const std::function<RecHits(int)>& place) {
  const Kokkos::Profiling::ScopedRegion region("kreco::ecal");
  Workspace& work = *workspace_;
  const auto& [parameters, detector, time_bias, any_fit] = *conditions_.contents_;
  const std::size_t frames = digis.channel.extent(0);
  check_columns(digis, parameters.front_end);

  Batch batch{detector, {digis, parameters.front_end}, work.frames.take(exec, frames), {}, nullptr};
  const int unknown_frames = classify(exec, parameters, batch);
  const View<int*> kept = work.kept.take(exec, frames);
  const int rows = list_kept_frames(exec, batch.frames, kept);
  batch.rechits = place(rows);
  check_columns(batch.rechits, rows, parameters.front_end.crossings());
  batch.rechits.frame = Kokkos::subview(kept, Kokkos::make_pair(0, rows));
  batch.rechits.unknown_frames = unknown_frames;
  batch.order = work.order.take(exec, order_size(rows)).data();
  if (detector.has_compiled_fit) {
    multifit(exec, work.minimize, parameters, batch);
  } else {
    any_multifit(exec, work.minimize, parameters, any_fit, batch);
  }
  if (parameters.chosen_time_method() == TimeMethod::ratio) ratio_time(exec, work.time, parameters, batch);
  calibrate(exec, parameters, time_bias, batch);
  return batch.rechits;
}

void Reconstructor::set_conditions(DeviceConditions conditions) { conditions_ = std::move(conditions); }

std::vector<KernelReport> Reconstructor::kernels() const {
  return {workspace_->minimize.report(), workspace_->time.report()};
}

}  // namespace kreco::ecal
