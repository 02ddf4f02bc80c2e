#include "kreco/vertices/stage/stage.hpp"

#include "kreco/core/pipeline/per_worker.hpp"
#include "kreco/core/pipeline/row_tools.hpp"
#include "kreco/vertices/finder.hpp"
#include "kreco/vertices/stage/tables.hpp"

namespace kreco::vertices {
namespace {

/// The tracks that are still in after each cut of the selection, and then those that seem to be in mm or in MeV.
void count_selected(const Exec& exec, const Tracks& tracks, const Parameters& cuts, Tally<7>& tally) {
  constexpr float rare_pt = 150.0f;
  constexpr float largest_float = std::numeric_limits<float>::max();
  // An absent column passes its cut, whatever is read in its place.
  const bool has_hits = tracks.n_hits.extent(0) > 0;
  const bool has_quality = tracks.quality.extent(0) > 0;
  const int* const n_hits = has_hits ? tracks.n_hits.data() : tracks.track.data();
  const int* const quality = has_quality ? tracks.quality.data() : tracks.track.data();
  const int min_hits = has_hits ? cuts.min_hits : -passes_any_cut - 1;
  const int min_quality = has_quality ? cuts.min_quality : -passes_any_cut - 1;
  const float pt_min = cuts.pt_min;
  const float* const z0 = tracks.z0.data();
  const float* const z0_error = tracks.z0_error.data();
  const float* const pt = tracks.pt.data();
  tally.add(
      exec, tracks.z0.size(), KOKKOS_LAMBDA(int row) {
        const float distance = Kokkos::abs(z0[row]);
        const float error = z0_error[row];
        const int long_enough = one_if(n_hits[row] >= min_hits);
        const int good = one_if(n_hits[row] >= min_hits, quality[row] >= min_quality);
        const int finite = one_if(good != 0, distance <= largest_z, Kokkos::abs(pt[row]) <= largest_float);
        const int measured = one_if(finite != 0, error >= least_z_error, error <= largest_z_error);
        return Array<int, 7>{long_enough,
                             good,
                             finite,
                             measured,
                             one_if(measured != 0, pt[row] >= pt_min),
                             one_if(distance > luminous_half_length),
                             one_if(pt[row] > rare_pt)};
      });
}

class VerticesStage : public Stage {
 public:
  explicit VerticesStage(const Parameters& parameters) : parameters_(parameters) {}

  [[nodiscard]] std::string leading_table() const override { return "tracks"; }

  Plan plan(const Sources& sources) override {
    tracks_are_cleaned_ = sources.tables.width_of("tracks", "cleaned") > 0;
    return {{tracks_schema()}, {vertices_schema(), track_vertex_schema()}, "track", "tracks"};
  }

  void prepare(const io::DatasetReader& /*conditions*/, const LaunchSettings& launch) override {
    finders_ = PerWorker<Finder>(parameters_, launch);
  }

  void run(const Batch& batch) override {
    const Columns& in = batch.input("tracks");
    Columns& out = batch.output("vertices");
    Columns& links = batch.output("track_vertex");
    require_unique_in_event(batch, in, "track");
    const auto tracks = in.as<Tracks>("track", "z0", "z0_error", "pt", "n_hits", "quality");
    count_selected(batch.exec, tracks, parameters_, selected_);
    const Vertices found = finders_[batch].run(batch.exec, tracks, [&](int rows) {
      out.resize(batch.exec, rows);
      links.resize(batch.exec, in.rows());
      return Vertices{{},          out["z"],        out["z_error"], out["chi2"],
                      out["ndof"], out["n_tracks"], out["sum_pt2"], links["vertex"]};
    });
    out.set_offsets(found.events);
    number_rows(batch.exec, "kreco::vertices::number", found.events, out["vertex"]);
    links.follow(in, {"track"});
  }

  [[nodiscard]] Summary summary() const override {
    const auto [long_enough, good, finite, measured, selected, far, hard] = selected_.sums();
    const std::size_t all = selected_.rows();
    // Most of a track finder's candidates are fakes, and are meant to be left out.
    const Warn if_unusual = tracks_are_cleaned_ && good > 0 ? Warn::never : Warn::if_most;
    return {
        finders_.kernels(),
        {{"few_hits", all - long_enough, all, if_unusual, "tracks are left out, as n_hits is below vertices.min_hits"},
         {"low_quality", long_enough - good, all, if_unusual,
          "tracks are left out, as quality is below vertices.min_quality"},
         {"bad_z0_or_pt", good - finite, all, Warn::if_most,
          "tracks are left out, as z0 is not within 1000 cm or pt is not finite"},
         {"bad_z0_error", finite - measured, all, Warn::if_most,
          "tracks are left out, as z0_error is not from 1e-6 to 1000 cm"},
         {"low_pt", measured - selected, all, Warn::if_most,
          "tracks are left out, as pt is below vertices.pt_min, which is in GeV"},
         far_tracks(far, all),
         {"", hard, all, Warn::if_most, "tracks have a pt above 150 GeV. Is it in MeV? It must be in GeV"}}};
  }

 private:
  Parameters parameters_;
  bool tracks_are_cleaned_ = false;
  PerWorker<Finder> finders_;
  Tally<7> selected_{"kreco::vertices::count"};
};

}  // namespace

std::unique_ptr<Stage> make_stage(io::Config& config) {
  return std::make_unique<VerticesStage>(read_parameters(config));
}

std::vector<io::Schema> known_tables() { return {tracks_schema(), vertices_schema(), track_vertex_schema()}; }

}  // namespace kreco::vertices
