#include "kreco/ecal/stage/stage.hpp"

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/per_worker.hpp"
#include "kreco/core/pipeline/row_tools.hpp"
#include "kreco/core/teams/segments.hpp"
#include "kreco/ecal/reconstructor.hpp"
#include "kreco/ecal/stage/tables.hpp"

namespace kreco::ecal {
namespace {

/// Where each event begins among the rechits, of which `frame` rises.
void find_events(const Exec& exec, const Offsets& digis, const View<const int*>& frame, const View<int*>& rechits) {
  Kokkos::parallel_for(
      "kreco::ecal::events", Range(exec, 0, digis.extent_int(0)), KOKKOS_LAMBDA(int event) {
        rechits(event) = partition_point(frame.extent_int(0), [&](int row) { return frame(row) < digis(event); });
      });
}

void count_outcomes(const Exec& exec, const RecHits& hits, const Parameters& parameters, Tally<5>& tally) {
  const std::uint32_t* const flags = hits.flags.data();
  const float* const chi2 = hits.chi2.data();
  const float* const time_error = hits.time_error.data();
  const float hopeless_chi2 = 100.0f * static_cast<float>(parameters.front_end.samples);
  // A frame with a pulse has a time or fits badly. Empty frames, which always fit, must not outvote those.
  const float least_time_error = parameters.chosen_time_method() == TimeMethod::none ? -1.0f : 0.0f;
  tally.add(
      exec, hits.flags.size(), KOKKOS_LAMBDA(int row) {
        return Array<int, 5>{one_if((flags[row] & flag::poor_reconstruction) != 0),
                             one_if((flags[row] & flag::saturated) != 0),
                             one_if((flags[row] & flag::poor_calibration) != 0), one_if(chi2[row] > hopeless_chi2),
                             one_if(chi2[row] > hopeless_chi2 || time_error[row] >= least_time_error)};
      });
}

class EcalStage : public Stage {
 public:
  explicit EcalStage(io::Config& config) : parameters_(read_parameters(config)) {}

  [[nodiscard]] std::string leading_table() const override { return "digis"; }

  Plan plan(const Sources& sources) override {
    FrontEnd& front_end = parameters_.front_end;
    front_end = front_end_of(sources.tables, "digis", front_end);
    check(parameters_);
    return {{digis_schema(front_end)}, {rechits_schema(front_end)}, "frame", "digis"};
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    const Conditions tables = read_conditions(conditions, parameters_.front_end);
    reconstructors_ =
        PerWorker<Reconstructor>(io::make_with_conditions<DeviceConditions>(conditions, parameters_, tables), launch);
    const auto doubt = [&](bool holds, const char* reason) {
      if (holds) doubts_.push_back({"", tables.channels.size(), tables.channels.size(), Warn::if_any, reason});
    };
    doubt(!tables.has_covariances && conditions.has("pulse_covariances"),
          "channels have no covariance_id, so table pulse_covariances is not used");
    doubt(!tables.has_correlations && conditions.has("noise_correlations"),
          "channels have no correlation_id, so table noise_correlations is not used");
    doubt(!parameters_.front_end.has_gains && conditions.width_of("channels", "pedestal") > 1,
          "channels have three pedestals, but digis has no column gain. All samples count as gain 12");
  }

  void run(const Batch& batch) override {
    const Columns& in = batch.input("digis");
    Columns& out = batch.output("rechits");
    const Digis digis = parameters_.front_end.has_cms_frames()
                            ? Digis{in["channel"], in["adc"], in["gain"]}
                            : Digis{in["channel"], {}, in.if_given("gain"), in["adc"]};
    const RecHits hits = reconstructors_[batch].run(batch.exec, digis, [&](int rows) {
      return out.place<RecHits>(batch.exec, rows, "channel", "amplitude", "energy", "time", "time_error", "chi2",
                                "flags", "bx_amplitude");
    });
    if (out.rows() == in.rows()) {
      out.follow(in);
    } else {
      const View<int*> events = events_[batch].take(batch.exec, in.offsets().size());
      find_events(batch.exec, in.offsets(), hits.frame, events);
      out.set_offsets(events);
    }
    frames_ += in.rows();
    unknown_ += hits.unknown_frames;
    count_outcomes(batch.exec, hits, parameters_, flagged_);
  }

  [[nodiscard]] Summary summary() const override {
    const auto [failed, saturated, uncalibrated, hopeless, with_pulse] = flagged_.sums();
    const bool has_gains = parameters_.front_end.has_gains;
    Summary summary{
        reconstructors_.kernels(),
        {{"unknown_channel", unknown_, frames_, Warn::if_any,
          "frames are skipped, as the conditions do not have their channel"},
         {"masked", frames_ - unknown_ - flagged_.rows(), frames_, Warn::if_most,
          "frames are skipped, as their channel is masked"},
         {"failed", failed, frames_, Warn::if_most,
          has_gains ? "frames could not be fitted. Check the noise in the conditions, and column gain"
                    : "frames could not be fitted. Check the noise and its correlation in the conditions"},
         {"saturated", saturated, frames_, parameters_.front_end.has_cms_frames() ? Warn::if_most : Warn::if_any,
          parameters_.front_end.adc_limits ? "frames are saturated. Check ecal.adc_limits and ecal.saturated_amplitude"
                                           : "frames are saturated: column gain has 0, where gain 12 is id 1"},
         {"poor_calibration", uncalibrated, frames_, Warn::if_most,
          "frames have a laser factor outside laser_limits. Check column laser_ratio"},
         {"", hopeless, with_pulse, Warn::if_most,
          "frames with a pulse have a chi2 of over 100 a sample. Check the conditions, and ecal.polarity, peak_sample, "
          "bunch_samples and adc_limits"}}};
    summary.counts.insert(summary.counts.end(), doubts_.begin(), doubts_.end());
    return summary;
  }

 private:
  Parameters parameters_;
  PerWorker<Reconstructor> reconstructors_;
  std::vector<Count> doubts_;
  PerWorker<Buffer<int>> events_{"kreco::ecal::events"};
  std::atomic_size_t frames_ = 0;
  std::atomic_size_t unknown_ = 0;
  Tally<5> flagged_{"kreco::ecal::count"};
};

}  // namespace

std::unique_ptr<Stage> make_stage(io::Config& config) { return std::make_unique<EcalStage>(config); }

std::vector<io::Schema> known_tables() { return {digis_schema({}), rechits_schema({})}; }

}  // namespace kreco::ecal
