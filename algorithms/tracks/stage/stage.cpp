#include "kreco/tracks/stage/stage.hpp"

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/pipeline/per_worker.hpp"
#include "kreco/core/pipeline/row_tools.hpp"
#include "kreco/tracks/fitter.hpp"
#include "kreco/tracks/stage/error_sources.hpp"
#include "kreco/tracks/stage/hit_errors.hpp"
#include "kreco/tracks/stage/link_order.hpp"

namespace kreco::tracks {
namespace {

/// By status, and then the fitted tracks of quality 0, and those that start far from the beam spot.
void count_failures(const Exec& exec, const Tracks& tracks, Tally<6>& tally) {
  const int* const status = tracks.status.data();
  const int* const quality = tracks.quality.data();
  const float* const z0 = tracks.z0.data();
  tally.add(
      exec, tracks.status.size(), KOKKOS_LAMBDA(int row) {
        return Array<int, 6>{one_if(status[row] == too_few_hits),
                             one_if(status[row] == bad_hit),
                             one_if(status[row] == degenerate),
                             one_if(status[row] == no_result),
                             one_if(status[row] == fitted, quality[row] == 0),
                             one_if(Kokkos::abs(z0[row]) > luminous_half_length)};
      });
}

/// The duplicates, the doubtful tracks, and the tracks that stay good.
void count_cleaned(const Exec& exec, const Tracks& tracks, Tally<3>& tally) {
  const int* const cleaned = tracks.cleaned.data();
  const int* const quality = tracks.quality.data();
  tally.add(
      exec, tracks.cleaned.size(), KOKKOS_LAMBDA(int row) {
        return Array<int, 3>{one_if(cleaned[row] == duplicate), one_if(cleaned[row] == doubtful), quality[row]};
      });
}

class TracksStage : public Stage {
 public:
  explicit TracksStage(io::Config& config)
      : parameters_(read_parameters(config)), common_variances_(read_variances(config)) {}

  // Every candidate's event has hits, but not the reverse, so the hits lead.
  [[nodiscard]] std::string leading_table() const override { return "hits"; }

  Plan plan(const Sources& sources) override {
    const io::DatasetReader& input = sources.tables;
    errors_ = find_error_sources(sources, parameters_, common_variances_);
    // Only the presence of `shared` matters, so it is not read.
    if (parameters_.cleaning == Cleaning::automatic) {
      parameters_.cleaning =
          io::has_optional_column(input, candidates_schema(true), "shared") ? Cleaning::greedy : Cleaning::none;
    }
    return {{hits_schema(errors_.form, errors_.uses_modules), candidates_schema(false)},
            {tracks_schema(parameters_.cleaning != Cleaning::none)},
            "track",
            "tracks"};
  }

  void prepare(const io::DatasetReader& conditions, const LaunchSettings& launch) override {
    fitters_ = PerWorker<Fitter>(
        io::make_with_conditions<DeviceConditions>(conditions, parameters_, read_modules(conditions, errors_)), launch);
    if (errors_.form == ErrorForm::none)
      hit_errors_ = PerWorker<HitErrors>(common_variances_, read_variances(conditions, errors_));
  }

  void run(const Batch& batch) override {
    Columns& out = batch.output("tracks");
    const Hits hits = hits_of(batch);
    const auto candidates = batch.input("candidates").as<Candidates>("track", "hit", "order");
    const Tracks tracks = fitters_[batch].run(batch.exec, hits, candidates, [&](int rows) {
      return out.place<Tracks>(batch.exec, rows, "track", "n_hits", "status", "quality", "phi", "d0", "q_over_pt",
                               "cot_theta", "z0", "cov", "z0_error", "pt", "eta", "chi2_ndof", "cleaned");
    });
    out.set_offsets(tracks.events);
    if (out.rows() > 0) sample_order(batch);
    count_failures(batch.exec, tracks, failures_);
    if (tracks.cleaned.extent(0) > 0) count_cleaned(batch.exec, tracks, cleaned_);
  }

  [[nodiscard]] Summary summary() const override {
    const auto [few, bad, no_helix, failed, poor, far] = failures_.sums();
    const std::size_t all = failures_.rows();
    Summary summary{
        fitters_.kernels(),
        {{"too_few_hits", few, all, Warn::if_most,
          "tracks have status 1: under 3 rows of candidates have their number in column track"},
         {"bad_hit", bad, all, Warn::if_most,
          "tracks have status 2: a hit's x, y, z or errors (cov, or var_u and var_v) are not finite, or its errors are "
          "0 or negative"},
         {"degenerate", no_helix, all, Warn::if_most,
          "tracks have status 3: by column order, their hits do not lead outwards in x and y"},
         {"no_result", failed, all, Warn::if_most,
          "tracks have status 4: the fit gave no finite result. Check the hits' errors"},
         {"low_quality", poor, all, Warn::if_most,
          "tracks have quality 0. Check tracks.field and tracks.beam_spot, and that lengths are in cm"},
         far_tracks(far, all),
         inward_,
         {"", errors_.misses_material ? all : 0, all, Warn::if_any,
          "tracks scatter in a uniform medium. To use column material of modules, give the hits a column module"}}};
    if (parameters_.cleaning != Cleaning::none) add_cleaned(summary.counts);
    return summary;
  }

 private:
  Hits hits_of(const Batch& batch) {
    const Columns& in = batch.input("hits");
    auto hits = in.as<Hits>("hit", "x", "y", "z");
    if (errors_.uses_modules) hits.module = in["module"];
    if (errors_.form == ErrorForm::global) hits.cov = in["cov"];
    if (errors_.form == ErrorForm::local) {
      hits.var_u = in["var_u"];
      hits.var_v = in["var_v"];
    }
    if (errors_.form == ErrorForm::none) {
      HitErrors& errors = hit_errors_[batch];
      errors_.uses_modules ? errors.add_local(batch.exec, hits) : errors.add_global(batch.exec, hits);
    }
    return hits;
  }

  /// Of the earliest batch that tells anything, whichever worker comes first.
  void sample_order(const Batch& batch) {
    const io::EventBatch* const hits = batch.input("hits").as_read();
    const io::EventBatch* const links = batch.input("candidates").as_read();
    if (hits == nullptr || links == nullptr) return;
    const std::scoped_lock lock(sampling_);
    if (inward_.out_of > 0 && links->first_row >= sampled_row_) return;
    const Count inward = count_inward_tracks(*hits, *links, parameters_.beam_spot);
    if (inward.out_of == 0) return;
    inward_ = inward;
    sampled_row_ = links->first_row;
  }

  void add_cleaned(std::vector<Count>& counts) const {
    const auto [duplicates, doubted, good] = cleaned_.sums();
    Count& poor = *std::ranges::find(counts, "low_quality", &Count::name);
    poor.rows -= duplicates + doubted;
    // Most of a finder's candidates are fakes, so only the lack of any good track is a sign of a mistake.
    if (good > 0) poor.warn = Warn::never;
    counts.push_back({"duplicate", duplicates, cleaned_.rows()});
    counts.push_back({"doubtful", doubted, cleaned_.rows()});
  }

  Parameters parameters_;
  Variances common_variances_;
  ErrorSources errors_;
  PerWorker<HitErrors> hit_errors_;
  PerWorker<Fitter> fitters_;
  std::mutex sampling_;
  std::size_t sampled_row_ = 0;
  Count inward_{"", 0, 0};
  Tally<6> failures_{"kreco::tracks::count"};
  Tally<3> cleaned_{"kreco::tracks::count_cleaned"};
};

}  // namespace

std::unique_ptr<Stage> make_stage(io::Config& config) { return std::make_unique<TracksStage>(config); }

std::vector<io::Schema> known_tables() {
  return {hits_schema(ErrorForm::either, true), candidates_schema(true), tracks_schema(true), modules_schema()};
}

}  // namespace kreco::tracks
