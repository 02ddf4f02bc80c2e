#include "kreco/ecal/stage/stage.hpp"

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/transfer.hpp"
#include "kreco/ecal/reconstructor.hpp"
#include "kreco/ecal/stage/tables.hpp"

namespace kreco::ecal {
namespace {

class EcalStage : public Stage {
 public:
  [[nodiscard]] io::Schema input() const override { return digis_schema(); }
  [[nodiscard]] std::vector<io::Schema> outputs() const override { return {rechits_schema()}; }

  void configure(io::Config& config) override { parameters_ = read_parameters(config); }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    const Conditions tables = read_conditions(conditions);
    reconstructor_ = io::make_with_conditions<Reconstructor>(conditions, parameters_, tables, launch);
  }

  void process(io::EventBatch& batch, std::vector<io::Table>& results) override {
    const Exec exec;
    io::Table& digis = batch.table;
    const RecHits hits = reconstructor_->run(
        exec, {channel_(exec, digis, "channel"),
               View<const std::uint16_t* [sample_count]>(adc_(exec, digis, "adc").data(), digis.rows()),
               View<const std::uint8_t* [sample_count]>(gain_(exec, digis, "gain").data(), digis.rows())});
    unknown_frames_ += hits.unknown_frames;

    io::Table& rechits = results[0];
    rechits.resize(hits.frame.size());
    download(exec, hits.channel, rechits, "channel");
    download(exec, hits.amplitude, rechits, "amplitude");
    download(exec, hits.energy, rechits, "energy");
    download(exec, hits.time, rechits, "time");
    download(exec, hits.time_error, rechits, "time_error");
    download(exec, hits.chi2, rechits, "chi2");
    download(exec, hits.flags, rechits, "flags");
    download(exec, hits.bx_amplitude, rechits, "bx_amplitude");
    copy_events(exec, digis, hits, rechits);
  }

  [[nodiscard]] std::vector<KernelReport> kernels() const override { return reconstructor_->kernels(); }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    if (unknown_frames_ == 0) return {};
    return {"skipped " + std::to_string(unknown_frames_) + " frames of unknown channels"};
  }

 private:
  void copy_events(const Exec& exec, io::Table& digis, const RecHits& hits, io::Table& rechits) {
    if (rechits.rows() == digis.rows()) {
      rechits.swap_column("event", digis);
      return;
    }
    frames_.resize(rechits.rows());
    download(exec, hits.frame, std::span(frames_));
    const auto source = digis.column<std::uint64_t>("event");
    const auto events = rechits.column<std::uint64_t>("event");
    for (std::size_t row = 0; row < events.size(); ++row) events[row] = source[frames_[row]];
  }

  Parameters parameters_;
  std::unique_ptr<Reconstructor> reconstructor_;
  Upload<std::uint32_t> channel_{"kreco::ecal::digi_channel"};
  Upload<std::uint16_t> adc_{"kreco::ecal::adc"};
  Upload<std::uint8_t> gain_{"kreco::ecal::gain"};
  std::vector<int> frames_;
  std::size_t unknown_frames_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_stage() { return std::make_unique<EcalStage>(); }

}  // namespace kreco::ecal
