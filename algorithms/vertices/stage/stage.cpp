#include "kreco/vertices/stage/stage.hpp"

#include "kreco/core/pipeline/event_columns.hpp"
#include "kreco/core/pipeline/transfer.hpp"
#include "kreco/core/pipeline/unique_ids.hpp"
#include "kreco/vertices/finder.hpp"
#include "kreco/vertices/stage/tables.hpp"

namespace kreco::vertices {
namespace {

class VerticesStage : public Stage {
 public:
  [[nodiscard]] io::Schema input() const override { return tracks_schema(); }
  [[nodiscard]] std::vector<io::Schema> outputs() const override { return {vertices_schema(), track_vertex_schema()}; }

  void configure(io::Config& config) override { parameters_ = read_parameters(config); }

  void prepare(const io::DatasetReader& /*conditions*/, const LaunchSettings& launch) override {
    finder_ = std::make_unique<Finder>(parameters_, launch);
  }

  void process(io::EventBatch& batch, std::vector<io::Table>& results) override {
    const Exec exec;
    require_unique_in_event(batch, "track");
    io::Table& tracks = batch.table;
    const Vertices found =
        finder_->run(exec, {events_(exec, batch.offsets), track_(exec, tracks, "track"), z0_(exec, tracks, "z0"),
                            z0_error_(exec, tracks, "z0_error"), pt_(exec, tracks, "pt"),
                            n_hits_(exec, tracks, "n_hits"), quality_(exec, tracks, "quality")});

    io::Table& vertices = results[0];
    io::Table& track_vertex = results[1];
    vertices.resize(found.z.size());
    track_vertex.resize(tracks.rows());
    offsets_.resize(found.events.size());
    download(exec, found.events, std::span(offsets_));
    download(exec, found.z, vertices, "z");
    download(exec, found.z_error, vertices, "z_error");
    download(exec, found.chi2, vertices, "chi2");
    download(exec, found.ndof, vertices, "ndof");
    download(exec, found.n_tracks, vertices, "n_tracks");
    download(exec, found.sum_pt2, vertices, "sum_pt2");
    download(exec, found.track_vertex, track_vertex, "vertex");

    fill_events(batch, offsets_, vertices);
    fill_places(offsets_, vertices.column<int>("vertex"));
    track_vertex.swap_column("event", tracks);
    track_vertex.swap_column("track", tracks);
  }

  [[nodiscard]] std::vector<KernelReport> kernels() const override { return finder_->kernels(); }

 private:
  Parameters parameters_;
  std::unique_ptr<Finder> finder_;
  Upload<int> events_{"kreco::vertices::events"};
  Upload<int> track_{"kreco::vertices::track"};
  Upload<float> z0_{"kreco::vertices::z0"};
  Upload<float> z0_error_{"kreco::vertices::z0_error"};
  Upload<float> pt_{"kreco::vertices::pt"};
  Upload<int> n_hits_{"kreco::vertices::n_hits"};
  Upload<int> quality_{"kreco::vertices::quality"};
  std::vector<int> offsets_;
};

}  // namespace

std::unique_ptr<Stage> make_stage() { return std::make_unique<VerticesStage>(); }

}  // namespace kreco::vertices
