import subprocess
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import kreco

TRACKS = {"event": [1, 1, 1], "track": [0, 1, 2], "z0": [0.501, 0.499, 0.5], "z0_error": [0.003] * 3, "pt": [1, 2, 5]}


def test_tables_in_memory_give_the_result_of_the_file(samples, app, assert_same):
    simulated, result = samples[app]
    found = kreco.run(app, kreco.read(simulated, library="pd"))
    assert_same(found, kreco.read(result))
    assert (found.report["app"], found.report["events"]) == (app, 3)
    assert kreco.validate(app, kreco.read(simulated), found) == kreco.validate(app, simulated, result)


def test_a_vertex_from_three_tracks():
    found = kreco.run("vertices", {"tracks": pd.DataFrame(TRACKS)}, library="ak", threads=2)
    assert found["vertices"].z.to_list() == [[pytest.approx(0.5)]]
    assert found["track_vertex"].vertex.to_list() == [[0, 0, 0]]
    assert (found.report["threads"], found.report["version"]) == (2, version("kreco"))


def test_labels_in_a_frame_do_not_stop_an_app():
    with pytest.warns(kreco.KrecoWarning, match="table tracks: left out, .*: kind"):
        found = kreco.run("vertices", {"tracks": pd.DataFrame(TRACKS).assign(kind="pion")})
    assert found["vertices"]["n_tracks"].tolist() == [3]


@pytest.mark.filterwarnings("ignore::kreco.KrecoWarning")
def test_labels_that_matter_to_an_app_are_refused():
    one = pd.DataFrame(TRACKS).drop(columns="event")
    with pytest.raises(kreco.InputError, match="differ in 'sample'"):
        kreco.run("vertices", {"tracks": pd.concat([one.assign(sample="a"), one.assign(sample="b")])})
    with pytest.raises(kreco.InputError, match="column n_hits"):
        kreco.run("vertices", {"tracks": one.assign(n_hits=["3", "4", "n/a"])})


def test_one_app_feeds_the_next(samples):
    hits = kreco.read(samples["tracks"][0])
    tracks = kreco.run("tracks", {name: hits[name] for name in ("hits", "candidates")}, conditions=hits)
    assert kreco.validate("vertices", hits, kreco.run("vertices", tracks))["efficiency"] > 0.5


def test_a_chain_is_an_app_like_any_other(assert_same):
    config = {"chain.apps": ["tracks", "vertices"], "simulation.tracks.pileup": 5}
    hits = kreco.simulate("chain", config, events=3)
    found = kreco.run("chain", hits, config)
    tracks = kreco.run("tracks", hits)
    vertices = kreco.run("vertices", tracks)
    assert_same(found, tracks | vertices)
    assert list(found.report["apps"]) == ["tracks", "vertices"]
    assert found.report["apps"]["vertices"]["counts"] == vertices.report["counts"]
    figures = kreco.validate("chain", hits, found)
    assert figures["vertices.efficiency"] == kreco.validate("vertices", hits, vertices)["efficiency"]


def test_conditions_are_derived_as_by_the_program(assert_same):
    x, y = np.mgrid[:4, :4].reshape(2, -1)
    cells = {"channels": {"channel": np.arange(16), "x": 2.0 * x, "y": 2.0 * y, "z": np.full(16, 300.0)}}
    kreco.write("cells.h5", cells)
    subprocess.run(["kreco", "derive", "clusters", "--input", "cells.h5", "--output", "derived.h5"], check=True)
    assert_same(kreco.derive("clusters", cells), kreco.read("derived.h5"))


def test_matches_come_in_memory_or_on_disk(samples, assert_same):
    kreco.validate("pixels", *samples["pixels"], output="matches.h5")
    assert_same(kreco.matches("pixels", *map(kreco.read, samples["pixels"])), kreco.read("matches.h5"))


def test_settings_override_the_configuration(samples):
    Path("-odd name; $HOME.yaml").write_text("ecal: {max_iterations: 7, time_method: none}")
    settings = {
        "ecal.active_bx": np.arange(-1, 2),
        "ecal": {"max_iterations": np.int64(9), "chi2_tolerance": 1e-5, "laser_correction": False},
    }
    found = kreco.run("ecal", samples["ecal"][0], "-odd name; $HOME.yaml", settings=settings, output="-a b.h5")
    used = yaml.safe_load(found.metadata["configuration"])["ecal"]
    assert (used["active_bx"], used["max_iterations"], used["time_method"]) == ([-1, 0, 1], 9, "none")
    assert (float(used["chi2_tolerance"]), used["laser_correction"]) == (1e-5, False)
    assert Path("-a b.h5").exists()


def test_a_setting_stays_one_value():
    with pytest.raises(kreco.InputError, match=r"vertices\.clusterizer"):
        kreco.run("vertices", {"tracks": TRACKS}, {"vertices.clusterizer": "dbscan # or: [not]"})


def test_the_message_of_the_app_is_raised():
    with pytest.raises(kreco.InputError, match=r"^kreco-vertices: table tracks: column pt is missing"):
        kreco.run("vertices", {"tracks": {name: TRACKS[name] for name in TRACKS if name != "pt"}})
    with pytest.raises(kreco.InputError, match=r"vertices\.pt_min"):
        kreco.run("vertices", {"tracks": TRACKS}, {"vertices": {"pt_mn": 1}})


def test_the_warning_of_the_app_is_passed_on(samples):
    data = kreco.read(samples["clusters"][0])
    data["rechits"]["energy"][0] = np.nan
    with pytest.warns(kreco.KrecoWarning, match="kreco-clusters: .*1 "):
        kreco.run("clusters", data, {"clusters.bad_hits": "skip"})


def test_a_warning_comes_for_every_call_and_names_its_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for _ in range(2):
            kreco.run("vertices", {"tracks": pd.DataFrame(TRACKS).assign(kind="pion")})
    assert [warning.filename for warning in caught if warning.category is kreco.KrecoWarning] == [__file__] * 2


def test_the_seed_decides_the_events(assert_same):
    first, again, other = (kreco.simulate("vertices", events=1, seed=seed) for seed in (5, 5, 6))
    assert_same(first, again)
    assert first["tracks"]["z0"][0] != other["tracks"]["z0"][0]


def test_whoever_names_other_programs_is_told_of_the_back_end(monkeypatch):
    monkeypatch.setenv("KRECO_BIN", "build/cuda/bin")
    with pytest.warns(kreco.KrecoWarning, match=f"KRECO_BIN does not choose .* on {kreco.backend()}"):
        kreco.run("vertices", {"tracks": TRACKS})


def test_an_unnamed_outer_index_keeps_collisions_apart():
    frame = pd.DataFrame({"track": [0, 1, 2], "z0": 0.5, "z0_error": 0.003, "pt": 2.0})
    with pytest.raises(kreco.InputError, match="level_0"):
        kreco.run("vertices", {"tracks": pd.concat([frame, frame], keys=[1, 2])})
