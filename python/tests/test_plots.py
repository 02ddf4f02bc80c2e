from pathlib import Path

import numpy as np
import pytest

import kreco
from kreco import plots
from kreco.plots import command

PLOT_OF = {"ecal": "pulse", "tracks": "pulls"}


def test_the_command_writes_a_picture(samples, app):
    assert command.main([PLOT_OF.get(app, app), *map(str, samples[app]), "--output", "plot.png"]) == 0
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_drawn_fit_passes_through_the_samples(samples):
    hits = kreco.read(samples["ecal"][1], events=[2])["rechits"]
    for channel in (None, hits["channel"][np.argmax(hits["amplitude"])]):
        axes = plots.pulse(*samples["ecal"], event=2, channel=channel).axes[0]
        fit, points = (line.get_ydata().astype(float) for line in axes.lines)
        assert np.abs(points - fit).max() < 10 + 0.02 * points.max()


def test_samples_at_a_lower_gain_are_scaled(samples):
    data, result = map(kreco.read, samples["ecal"])
    channel = data["digis"]["channel"][0]
    data["digis"]["adc"][0, 4:6], data["digis"]["gain"][0, 4:6] = 1200, [2, 3]
    for name, value in (("pedestal", [100, 200, 300]), ("gain12_over_gain6", 2), ("gain6_over_gain1", 5)):
        data["channels"][name][:] = value
    points = plots.pulse(data, result, channel=channel).axes[0].lines[1].get_ydata()
    assert list(points[4:6]) == [2000, 9000]


def test_the_hottest_hit_lies_at_a_cluster(samples):
    hits, rings = plots.clusters(*samples["clusters"], event=3).axes[0].collections
    found = kreco.read(samples["clusters"][1], events=[3])["clusters"]
    np.testing.assert_array_equal(rings.get_offsets(), np.stack([found["eta"], found["phi"]], axis=1))
    assert np.abs(rings.get_offsets() - hits.get_offsets()[-1]).max(axis=1).min() < 0.1


def test_each_pixel_hit_is_drawn_on_its_pixels(samples):
    modules, counts = np.unique(kreco.read(samples["pixels"][1], events=[3])["hits"]["module"], return_counts=True)
    cells, rings = plots.pixels(*samples["pixels"], event=3, module=modules[np.argmax(counts)]).axes[0].collections
    middles = np.array([path.vertices[:4].mean(axis=0) for path in cells.get_paths()])
    assert len(rings.get_offsets()) == counts.max()
    for hit in rings.get_offsets():
        assert np.abs(middles - hit).max(axis=1).min() < 0.02


def test_pull_widths_are_those_of_the_validation(samples):
    figures = kreco.validate("tracks", *samples["tracks"])
    for axes in plots.pulls(*samples["tracks"]).axes:
        name, width = axes.get_title().split(": width ")
        assert float(width) == pytest.approx(figures[f"{name}_pull"], abs=0.05)


def test_tracks_of_the_leading_vertex_are_red(samples):
    data, result = (kreco.read(path, library="pd", events=[2]) for path in samples["vertices"])
    data["tracks"] = data["tracks"].sample(frac=1, random_state=1)
    points = plots.vertices(data, result).axes[0].collections[0]
    red = points.get_offsets()[points.get_facecolors()[:, 1] < 0.2, 0]
    assert len(red) == result["vertices"].n_tracks[0]
    assert np.median(red.data) == pytest.approx(result["vertices"].z[0], abs=0.01)


def test_the_display_draws_each_good_track_from_its_vertex():
    config = {"chain": {"apps": ["candidates", "tracks", "vertices"]}, "simulation": {"tracks": {"pileup": 3}}}
    kreco.simulate("chain", config, events=1, output="in.h5", tables=[])
    result = kreco.run("chain", "in.h5", config=config)
    tracks = result["tracks"]
    lines = plots.display("in.h5", result).axes[1].collections[0].get_segments()
    good = tracks["quality"] == 1
    assert good.sum() > 10
    assert sorted((line[0, 0], len(line) - 1) for line in lines) == sorted(
        zip(tracks["z0"][good], tracks["n_hits"][good], strict=True)
    )


def test_the_display_allows_for_the_beam_spot():
    beam = {"beam_spot": [0.1, 0.2, 5]}
    config = {"chain.apps": ["candidates", "tracks", "vertices"], "candidates": beam, "tracks": beam}
    data = kreco.simulate("chain", config, events=1, settings={"simulation.tracks.pileup": 3})
    lines = plots.display(data, kreco.run("chain", data, config=config)).axes[1].collections[0].get_segments()
    z, r = np.array([line[:3] for line in lines]).T
    at_the_beam = z[1] - r[1] * (z[2] - z[1]) / (r[2] - r[1])
    assert np.median(np.abs(at_the_beam - z[0])) < 0.05


def test_found_tracks_get_the_pulls_of_their_matches():
    config = {"chain.apps": ["candidates", "tracks"], "simulation.tracks.pileup": 10}
    data = kreco.simulate("chain", config, events=2)
    result = kreco.run("chain", data, config=config)
    widths = [float(axes.get_title().split()[-1]) for axes in plots.pulls(data, result).axes]
    assert widths == pytest.approx([1] * 5, abs=0.2)
    with pytest.raises(kreco.InputError, match="candidates"):
        plots.pulls(data, {"tracks": result["tracks"]})


def test_vertices_of_another_input_get_a_warning(samples):
    other = kreco.simulate("vertices", events=1, seed=2)
    with pytest.warns(kreco.KrecoWarning, match="Is this the result of that input"):
        plots.vertices(other, samples["vertices"][1])


def points_of(axes, series=0):
    """The places, the values, and the lower and upper ends of their error bars."""
    markers, _, (_, bars) = axes.containers[series]
    return (*markers.get_data(), *np.array(bars.get_segments())[:, :, 1].T)


def test_rates_and_widths_have_the_right_errors():
    rng = np.random.default_rng(1)
    size = np.repeat([1, 50], [100, 40_000])
    true = {"n_tracks": size, "matches": np.r_[np.arange(100) % 2, np.full(40_000, 2)]}
    found = {"n_tracks": size, "true_n_tracks": size, "matched": size > 1, "z_residual": rng.normal(0, 0.01, 40_100)}
    efficiency, fakes, resolution = plots.performance({"vertices_true": true, "vertices_found": found}).axes
    _, value, low, high = points_of(efficiency)
    assert list(value) == [50, 100]
    assert [low[0], high[0], high[1]] == pytest.approx([45, 55, 100], abs=0.05)
    assert 99.99 < low[1] < 100
    assert list(points_of(fakes)[1]) == [100, 0]
    _, value, low, high = points_of(resolution)
    assert value[1] == pytest.approx(100, rel=0.02)
    assert (high[1] - low[1]) / 2 == pytest.approx(0.96 * 100 / 200, rel=0.2)


def test_from_hits_to_plots_of_performance(capsys):
    config = {"chain": {"apps": ["candidates", "tracks", "vertices"]}, "simulation": {"tracks": {"pileup": 20}}}
    data = kreco.simulate("chain", config, events=3)
    kreco.validate("chain", data, kreco.run("chain", data, config=config), output="matches.h5")
    efficiency, _, _, d0, *_ = plots.performance("matches.h5").axes
    pt, found, *_ = points_of(efficiency)
    assert found[pt < 0.2].max() < 10 < 90 < np.median(found[pt > 1])
    resolutions = points_of(d0)[1]
    assert resolutions[0] > 2 * resolutions[-1]

    plot = ["performance", "matches.h5", "--output", "plot.png", "--of"]
    assert command.main([*plot, "candidates"]) == 0
    assert command.main([*plot, "clusters"]) == 2
    assert "of tracks, candidates, vertices, but none of clusters" in capsys.readouterr().err


def test_momenta_are_matched_by_event_and_track():
    losses = {"dedx": {"event": [1, 1, 2], "track": [0, 1, 0], "dedx_tot": [50, 0, 400]}}
    momenta = {"mine": {"event": [2, 1, 1, 3], "track": [0, 0, 1, 0], "p": [0.2, 5, 1, 1]}}
    counts = plots.dedx(momenta, losses, table="mine").axes[0].collections[0].get_array()
    (low_loss, high_loss), (its_momentum, other_momentum) = np.nonzero(counts)
    assert low_loss < high_loss
    assert its_momentum > other_momentum


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--event", "99"], "no rows of event 99"),
        (["--channel", "0"], "has no channel 0"),
        (["--output", "plot.txt"], "picture format"),
    ],
)
def test_bad_requests_are_explained(samples, flags, message, capsys):
    assert command.main(["pulse", *map(str, samples["ecal"]), "--output", "plot.png", *flags]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_scaling_is_one_of_the_plots(capsys):
    assert command.main(["scaling", "absent.json", "--output", "plot.svg"]) == 2
    assert "kreco-plot scaling: absent.json" in capsys.readouterr().err
