// The fits' arithmetic.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers.hpp>

#include "kreco/tests/support/track_fits.hpp"

namespace kreco::tracks {
namespace {

using reference::event_of;
using reference::FittedHelix;
using reference::TrackHits;
using simulation::PixelHit;
using simulation::PixelPhase;
using testing::deviation;
using testing::fit_events;
using testing::FittedRow;

auto any_method() { return Catch::Generators::values({Method::broken_line, Method::riemann}); }
auto any_formulas() { return Catch::Generators::values({Formulas::corrected, Formulas::cms}); }

/// About 500 tracks of 3 to 14 hits.
std::vector<TrackHits> some_tracks(PixelPhase detector = PixelPhase::phase2) {
  return reference::hits_by_track(
      reference::simulate_pixels({.detector = detector, .heavy_ion = true, .heavy_ion_tracks = 550}, 1));
}

void check_against_reference(const Parameters& parameters, const std::vector<TrackHits>& tracks,
                             const std::vector<FittedRow>& rows, std::span<const Module> modules = {}) {
  REQUIRE(rows.size() == tracks.size());
  for (std::size_t track = 0; track < tracks.size(); ++track) {
    CAPTURE(track, parameters.method, parameters.formulas);
    const FittedHelix expected = reference::fit_track(parameters, tracks[track], modules);
    REQUIRE(deviation(rows[track].helix, expected) < 1);
    REQUIRE(rows[track].helix.quality == expected.quality);
    REQUIRE(std::cmp_equal(rows[track].n_hits, tracks[track].size()));
  }
}

TEST_CASE("Both fits agree with the reference, with errors in either form", "[tracks]") {
  const Parameters parameters{.method = GENERATE(any_method()), .formulas = GENERATE(any_formulas())};
  const PixelPhase detector = GENERATE(PixelPhase::phase1, PixelPhase::phase2);
  const std::vector<TrackHits> tracks = some_tracks(detector);
  std::vector<Module> modules = simulation::make_pixel_detector(detector).modules;
  check_against_reference(parameters, tracks, fit_events({event_of(tracks)}, parameters));
  check_against_reference(parameters, tracks, fit_events({event_of(tracks)}, parameters, modules), modules);
  for (Module& module : modules) module.material.reset();
  check_against_reference(parameters, tracks, fit_events({event_of(tracks)}, parameters, modules));
}

TEST_CASE("The material, the mass and the beam pipe act as in the reference", "[tracks]") {
  // This pipe lies outside the first layer, so only a track that misses that one scatters in it before its first hit.
  const Parameters parameters{
      .method = GENERATE(any_method()), .mass = 0.938f, .beam_pipe_radius = 5.0f, .beam_pipe_material = 0.03f};
  const std::vector<TrackHits> tracks = some_tracks();
  std::vector<Module> modules = simulation::make_pixel_detector(PixelPhase::phase2).modules;
  for (Module& module : modules) module.material = 0.01f * static_cast<float>(1 + module.module % 4);
  check_against_reference(parameters, tracks, fit_events({event_of(tracks)}, parameters, modules), modules);

  // The reference's matrices are singular without any material, so it gets a trace.
  const std::vector<TrackHits> stiff = reference::hits_by_track(reference::simulate_pixels(
      {.detector = PixelPhase::phase2, .pileup = 3, .hard_fraction = 1, .hard_pt = {50, 90}}, 1));
  std::vector<Module> empty = modules;
  for (Module& module : empty) module.material = 0.0f;
  for (Module& module : modules) module.material = 1e-6f;
  check_against_reference(parameters, stiff, fit_events({event_of(stiff)}, parameters, empty), modules);

  modules[7].material.reset();
  CHECK_THROWS_WITH(Fitter(parameters, modules), "modules, row 8, column material: all modules must have it, or none");
}

TEST_CASE("Every parameter of the fits acts as in the reference", "[tracks]") {
  const Parameters parameters{.method = GENERATE(any_method()),
                              .formulas = GENERATE(any_formulas()),
                              .field = -2.0f,
                              .beam_spot = {0.2f, -0.1f, 3.0f},
                              .fit_n_as_4 = GENERATE(false, true),
                              .radiation_length = 90.0f,
                              .scattering_log = 0.05f,
                              .scattering_riemann = 0.02f,
                              .scattering_broken_line = 0.007f,
                              .scattering_pt_max = 1.0f,
                              .chi2_scale = 0.4f,
                              .chi2_pt_max = 0.5f,
                              .chi2_coefficients = {1.0f, 2.0f, -3.0f, 4.0f},
                              .triplet = {0.2f, 0.1f, 20.0f},
                              .quadruplet = {0.1f, 0.2f, 15.0f}};
  const std::vector<TrackHits> tracks = some_tracks();
  const std::vector<FittedRow> rows = fit_events({event_of(tracks)}, parameters);
  check_against_reference(parameters, tracks, rows);
  const auto good = std::ranges::count_if(rows, [](const FittedRow& row) { return row.helix.quality; });
  CHECK((good > 50 && good < 450));
}

TEST_CASE("Single precision holds for outliers, hits out of order, and tracks of several TeV", "[tracks]") {
  const Parameters parameters{.method = GENERATE(any_method()), .formulas = GENERATE(any_formulas())};
  std::vector<TrackHits> tracks = reference::hits_by_track(reference::simulate_pixels(
      {.detector = PixelPhase::phase2, .pileup = 10, .hard_fraction = 1, .hard_pt = {0.2f, 5000.0f}}, 2));
  simulation::Random random(1, 1);
  for (TrackHits& hits : tracks) {
    const auto place = static_cast<std::size_t>(random.uniform(1, static_cast<double>(hits.size())));
    if (random.chance(0.3)) std::swap(hits[place - 1], hits[place]);
    if (random.chance(0.3)) hits[place].x += static_cast<float>(random.normal(0, 0.05));
  }
  check_against_reference(parameters, tracks, fit_events({event_of(tracks)}, parameters));
}

/// Fits the tracks before and after a change of their hits. The parameters should turn by `angle` and take `signs`.
template <class Change>
void check_symmetry(const Parameters& before, const Parameters& after, const Change& change, double angle,
                    const std::array<double, 5>& signs) {
  std::vector<TrackHits> tracks = some_tracks(PixelPhase::phase1);
  const std::vector<FittedRow> original = fit_events({event_of(tracks)}, before);
  for (TrackHits& hits : tracks) std::ranges::for_each(hits, change);
  const std::vector<FittedRow> changed = fit_events({event_of(tracks)}, after);
  for (std::size_t track = 0; track < tracks.size(); ++track) {
    FittedHelix expected = original[track].helix;
    expected.parameters[0] += angle;
    for (int row = 0, entry = 0; row < 5; ++row) {
      expected.parameters[row] *= signs[row];
      for (int column = row; column < 5; ++column) expected.cov[entry++] *= signs[row] * signs[column];
    }
    CAPTURE(track);
    REQUIRE(deviation(changed[track].helix, expected) < 1);
  }
}

TEST_CASE("A rotation about z only adds to phi", "[tracks]") {
  const Parameters parameters{.method = GENERATE(any_method())};
  const double angle = GENERATE(0.3, -2.0, std::numbers::pi);
  const auto turn = [cos = std::cos(angle), sin = std::sin(angle)](float& x, float& y) {
    std::tie(x, y) = std::pair(static_cast<float>(cos * x - sin * y), static_cast<float>(sin * x + cos * y));
  };
  const auto rotate = [&](PixelHit& hit) {
    auto& [xx, xy, xz, yy, yz, zz] = hit.cov;
    float yx = xy;
    turn(hit.x, hit.y);
    turn(xz, yz);
    turn(xx, yx);
    turn(xy, yy);
    turn(xx, xy);
    turn(yx, yy);
  };
  check_symmetry(parameters, parameters, rotate, angle, {1, 1, 1, 1, 1});
}

TEST_CASE("A mirror in y reverses the circle, and a mirror in z the line", "[tracks]") {
  const Parameters parameters{.method = GENERATE(any_method())};
  const auto mirror_y = [](PixelHit& hit) {
    for (float* value : {&hit.y, &hit.cov[1], &hit.cov[4]}) *value = -*value;
  };
  const auto mirror_z = [](PixelHit& hit) {
    for (float* value : {&hit.z, &hit.cov[2], &hit.cov[4]}) *value = -*value;
  };
  check_symmetry(parameters, parameters, mirror_y, 0, {-1, -1, -1, 1, 1});
  check_symmetry(parameters, parameters, mirror_z, 0, {1, 1, 1, -1, -1});
}

TEST_CASE("A reversed field only reverses the charge", "[tracks]") {
  const Parameters parameters{.method = GENERATE(any_method()), .formulas = GENERATE(any_formulas())};
  Parameters reversed = parameters;
  reversed.field = -parameters.field;
  check_symmetry(parameters, reversed, [](PixelHit&) {}, 0, {1, 1, -1, 1, 1});
}

TrackHits hits_at(std::initializer_list<std::array<float, 3>> places) {
  TrackHits hits;
  for (const auto& [x, y, z] : places) hits.push_back({.x = x, .y = y, .z = z, .cov = {1e-6f, 0, 0, 1e-6f, 0, 4e-6f}});
  return hits;
}

TEST_CASE("A straight track is an ordinary one", "[tracks]") {
  const TrackHits hits = hits_at({{3, 0.25f, 2.5f}, {7, 0.25f, 4.5f}, {11, 0.25f, 6.5f}, {16, 0.25f, 9}});
  const Parameters parameters{.method = GENERATE(any_method()), .formulas = GENERATE(any_formulas())};
  const FittedRow row = fit_events({event_of({hits})}, parameters).at(0);
  FittedHelix expected = reference::fit_track(parameters, hits);
  expected.parameters = {0, -0.25, 0, 0.5, 1};
  CHECK(deviation(row.helix, expected) < 0.1);
  CHECK(row.helix.parameters[2] == 0);
  CHECK(row.derived[1] == 1e6f);
  const TrackHits slanted = hits_at({{1, 2, 0}, {2, 4, 1}, {3, 6, 2}, {4, 8, 3}});
  CHECK(fit_events({event_of({slanted})}, parameters).at(0).helix.parameters[2] == 0);
}

TEST_CASE("A track that cannot be fitted gets a status and zeros, and harms no other", "[tracks]") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto with_cov = [](const std::array<float, 6>& cov) {
    TrackHits hits = hits_at({{3, 0, 0}, {7, 0.1f, 1}, {11, 0.3f, 2}, {16, 0.7f, 3}});
    hits[1].cov = cov;
    return hits;
  };
  const std::vector<std::pair<TrackHits, Status>> failures{
      {hits_at({{3, 0, 0}}), too_few_hits},
      {hits_at({{3, 0, 0}, {nan, 0, 0}}), too_few_hits},
      {hits_at({{3, 0, 0}, {7, nan, 0}, {7, 0, 0}, {16, 0, 0}}), bad_hit},
      {hits_at({{3, 0, 0}, {7, 0, 0}, {11, 0, -std::numeric_limits<float>::infinity()}}), bad_hit},
      {with_cov({}), bad_hit},
      {with_cov({1e-6f, nan, 0, 1e-6f, 0, 1e-6f}), bad_hit},
      {with_cov({1e-6f, 0, 0, -1e-9f, 0, 1e-6f}), bad_hit},
      {hits_at({{3, 0, 0}, {3, 0, 5}, {3, 0, 10}}), degenerate},
      {hits_at({{3, 0, 0}, {3, 0, 0}, {11, 1, 2}, {16, 2, 3}}), degenerate},
      {hits_at({{5, 5, 0}, {3, 9, 1}, {-3, 9, 2}, {-5, 5, 3}}), degenerate},  // past half a turn
      {hits_at({{16, 1, 0}, {11, 0.5f, 1}, {3, 0, 3e38f}}), no_result}};

  const Parameters parameters{.method = GENERATE(any_method())};
  const std::vector<TrackHits> sound = some_tracks(PixelPhase::phase1);
  std::vector<TrackHits> mixed;
  for (std::size_t n = 0; n < sound.size(); ++n)
    mixed.insert(mixed.end(), {sound[n], failures[n % failures.size()].first});
  const std::vector<FittedRow> alone = fit_events({event_of(sound)}, parameters);
  const std::vector<FittedRow> rows = fit_events({event_of(mixed)}, parameters);
  for (std::size_t n = 0; n < sound.size(); ++n) {
    CAPTURE(n);
    REQUIRE(rows[2 * n].helix == alone[n].helix);
    REQUIRE(rows[2 * n + 1].helix == FittedHelix{failures[n % failures.size()].second});
    REQUIRE(rows[2 * n + 1].derived == std::array<float, 3>{});
  }
}

TEST_CASE("Whatever the hits, every result is finite", "[tracks]") {
  simulation::Random random(2, 2);
  std::vector<TrackHits> tracks = some_tracks();
  for (TrackHits& hits : tracks) {
    const double size = std::pow(10, random.uniform(-30, 30));
    for (PixelHit& hit : hits) {
      for (float* value : {&hit.x, &hit.y, &hit.z, hit.cov.data(), &hit.cov[1], &hit.cov[5]}) {
        if (random.chance(0.15)) *value = static_cast<float>(random.uniform(-0.2, 1) * size);
      }
    }
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  for (const FittedRow& row :
       fit_events({event_of(tracks)}, {.method = GENERATE(any_method()), .formulas = GENERATE(any_formulas())})) {
    REQUIRE((std::ranges::all_of(row.helix.parameters, is_finite) && std::ranges::all_of(row.helix.cov, is_finite) &&
             std::ranges::all_of(row.derived, is_finite) && is_finite(row.helix.chi2_ndof)));
  }
}

}  // namespace
}  // namespace kreco::tracks
