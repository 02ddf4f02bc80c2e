#include "kreco/tracks/fitter.hpp"

#include <algorithm>
#include <iterator>

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kreco/core/errors.hpp"
#include "kreco/core/teams/column_checks.hpp"
#include "kreco/core/teams/segments.hpp"
#include "kreco/tracks/kernels/faults.hpp"
#include "kreco/tracks/kernels/steps.hpp"

namespace kreco::tracks {
namespace {

void check_shapes(const Tracks& tracks, int rows, bool cleans) {
  if (!have_rows(rows, tracks.track, tracks.n_hits, tracks.status, tracks.quality, tracks.phi, tracks.d0,
                 tracks.q_over_pt, tracks.cot_theta, tracks.z0, tracks.cov, tracks.z0_error, tracks.pt, tracks.eta,
                 tracks.chi2_ndof) ||
      (cleans && !have_rows(rows, tracks.cleaned))) {
    throw InputError("tracks: every column must have " + std::to_string(rows) + " rows");
  }
}

void check_shapes(const Hits& hits, const Candidates& candidates) {
  const bool has_errors = have_rows(hits.hit.size(), hits.cov) ||
                          (hits.cov.extent(0) == 0 && have_rows(hits.hit.size(), hits.module, hits.var_u, hits.var_v));
  const bool modules_fit = hits.module.extent(0) == 0 || have_rows(hits.hit.size(), hits.module);
  if (!have_rows(hits.hit.size(), hits.x, hits.y, hits.z) || !has_errors || !modules_fit) {
    throw InputError("hits: the columns differ in their number of rows");
  }
  if (!have_rows(candidates.track.size(), candidates.hit, candidates.order)) {
    throw InputError("candidates: the columns differ in their number of rows");
  }
  if (!have_rows(hits.events.size(), candidates.events))
    throw InputError("hits and candidates differ in their number of events");
  // The join indexes a table of twice this size.
  if (hits.hit.size() + candidates.hit.size() >= std::size_t{1} << 30) {
    throw InputError("a batch must have fewer than 2^30 hits and links together");
  }
}

std::vector<int> on_host(const Exec& exec, const View<const int*>& column) {
  std::vector<int> values(column.size());
  Kokkos::deep_copy(exec, HostView<int>(values.data(), values.size()), column);
  exec.fence("kreco::tracks::faults");
  return values;
}

BatchIds ids_on_host(const Exec& exec, const Hits& hits, const Candidates& candidates) {
  return {on_host(exec, hits.events),       on_host(exec, hits.hit),         on_host(exec, hits.module),
          on_host(exec, candidates.events), on_host(exec, candidates.track), on_host(exec, candidates.hit),
          on_host(exec, candidates.order)};
}

/// The others are unknown to the kernels, so that they stop only a run whose hits lie on them.
std::vector<Module> usable_modules(std::span<const Module> modules) {
  std::vector<Module> usable;
  std::ranges::copy_if(modules, std::back_inserter(usable), [](const Module& module) { return !find_flaw(module); });
  return usable;
}

}  // namespace

struct DeviceConditions::Contents {
  Parameters parameters;
  std::vector<Module> modules;
  Frames frames;

  Contents(const Parameters& given, std::span<const Module> list)
      : parameters(given), modules(list.begin(), list.end()), frames(usable_modules(list)) {}
};

DeviceConditions::DeviceConditions(const Parameters& parameters, std::span<const Module> modules) {
  check(parameters);
  check(modules);
  contents_ = std::make_shared<const Contents>(parameters, modules);
}

struct Fitter::Workspace {
  TeamKernel join;
  TeamKernel bin;
  TeamKernel clean;

  Buffer<int> hit_rows{"kreco::tracks::hit_rows"};
  Buffer<int> hit_frames{"kreco::tracks::hit_frames"};
  Buffer<int> joined_ids{"kreco::tracks::joined_ids"};
  Buffer<int> joined_links{"kreco::tracks::joined_links"};
  Buffer<int> track_count{"kreco::tracks::track_count"};
  Buffer<int> first_links{"kreco::tracks::first_links"};
  Buffer<int> binned_rows{"kreco::tracks::binned_rows"};
  Buffer<Bins::Sizes> bin_sizes{"kreco::tracks::bin_sizes"};

  Buffer<int> offsets{"kreco::tracks::offsets"};
  Buffer<int> integers{"kreco::tracks::integer_columns"};
  Buffer<float> reals{"kreco::tracks::real_columns"};
  Buffer<float> cov{"kreco::tracks::cov"};

  explicit Workspace(const LaunchSettings& launch)
      : join("tracks", "join", launch, 256), bin("tracks", "bin", launch, 256), clean("tracks", "clean", launch, 512) {}

  Joined take_joined(const Exec& exec, const Hits& hits, std::size_t links) {
    return {hit_rows.take(exec, links).data(), hit_frames.take(exec, hits.module.size()).data(),
            joined_ids.take(exec, links).data(), joined_links.take(exec, links).data(),
            track_count.take(exec, hits.events.size()).data()};
  }

  Bins take_bins(const Exec& exec, int count) {
    return {first_links.take(exec, count).data(), binned_rows.take(exec, std::size_t{Bins::count} * count).data(),
            count, bin_sizes.take(exec, 1).data()};
  }

  Tracks take_tracks(const Exec& exec, std::size_t count, bool cleans) {
    const auto integer = [&, first = integers.take(exec, 5 * count).data()](int n) {
      return View<int*>(first + n * count, count);
    };
    const auto real = [&, first = reals.take(exec, 9 * count).data()](int n) {
      return View<float*>(first + n * count, count);
    };
    const View<float* [15]> matrices(cov.take(exec, 15 * count).data(), count);
    return {
        {},      integer(0), integer(1), integer(2), integer(3), real(0), real(1), real(2),
        real(3), real(4),    matrices,   real(5),    real(6),    real(7), real(8), cleans ? integer(4) : View<int*>()};
  }
};

Fitter::Fitter(const Parameters& parameters, std::span<const Module> modules, const LaunchSettings& launch)
    : Fitter(DeviceConditions(parameters, modules), launch) {}

Fitter::Fitter(DeviceConditions conditions, const LaunchSettings& launch)
    : conditions_(std::move(conditions)), workspace_(std::make_unique<Workspace>(launch)) {}

Fitter::~Fitter() = default;
Fitter::Fitter(Fitter&&) noexcept = default;
Fitter& Fitter::operator=(Fitter&&) noexcept = default;

Tracks Fitter::run(const Exec& exec, const Hits& hits, const Candidates& candidates) {
  const bool cleans = conditions_.contents_->parameters.cleans(candidates.shared.extent(0) > 0);
  return run(exec, hits, candidates, [&](int count) { return workspace_->take_tracks(exec, count, cleans); });
}

Tracks Fitter::run(const Exec& exec, const Hits& hits, const Candidates& candidates,
                   const std::function<Tracks(int)>& place) {
  const Kokkos::Profiling::ScopedRegion region("kreco::tracks");
  Workspace& work = *workspace_;
  const auto& [parameters, modules, frames] = *conditions_.contents_;
  const bool has_material = frames.has_material() && parameters.formulas == Formulas::corrected;
  Hits used = hits;
  if (used.cov.extent(0) > 0 && !has_material) used.module = {};
  check_shapes(used, candidates);
  const std::size_t links = candidates.hit.size();
  const int most_hits = largest_segment(exec, "kreco::tracks::most_hits", used.events, used.hit.size());
  const int most_links = largest_segment(exec, "kreco::tracks::most_links", candidates.events, links);

  const Joined joined = work.take_joined(exec, used, links);
  join(exec, work.join, used, candidates, frames, most_hits + most_links, joined);
  const View<int*> offsets = work.offsets.take(exec, used.events.size());
  const int count = count_tracks(exec, joined, offsets);
  if (count == faulty) refuse_first_fault(ids_on_host(exec, used, candidates), modules);

  Tracks tracks = place(count);
  const bool cleans = parameters.cleans(candidates.shared.extent(0) > 0);
  check_shapes(tracks, count, cleans);
  tracks.events = offsets;
  const Bins bins = work.take_bins(exec, count);
  const Bins::Sizes sizes = bin(exec, work.bin, candidates, joined, min(most_links, count),
                                parameters.fit_n_as_4 ? 4 : most_fitted_hits, bins, tracks);
  const auto fit = parameters.method == Method::riemann ? fit_riemann : fit_broken_line;
  const int* const frame_of_hit = frames.are_by_id() ? used.module.data() : joined.frames;
  const Frames::Sheet* const sheets = has_material && used.module.extent(0) > 0 ? frames.sheets() : nullptr;
  const FitBatch batch{used, frames.data(), sheets, frame_of_hit, joined.hit_rows, bins, sizes, tracks};
  fit(exec, parameters, batch);
  if (cleans) clean(exec, work.clean, parameters, candidates, batch, most_hits + most_links);
  return tracks;
}

void Fitter::set_conditions(DeviceConditions conditions) { conditions_ = std::move(conditions); }

std::vector<KernelReport> Fitter::kernels() const {
  return {workspace_->join.report(), workspace_->bin.report(), workspace_->clean.report()};
}

}  // namespace kreco::tracks
