"""The manual's walk from a test beam's files to a plot."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import kreco
from kreco import plots

ROOT = Path(__file__).parents[2]


def test_from_waveforms_to_a_plot():
    runpy.run_path(ROOT / "examples/python/beam_files.py")["main"](Path("beam"))
    shutil.copy(ROOT / "configs/test_beam/beam.yaml", "beam.yaml")
    walk, _ = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/own_calorimeter.md").read_text(), re.DOTALL | re.MULTILINE)
    assert len(walk.splitlines()) <= 5
    subprocess.run(["bash", "-ec", walk], check=True)
    assert Path("clusters.png").read_bytes().startswith(b"\x89PNG")

    found = kreco.read("clusters")["clusters"]
    assert found["event"].tolist() == list(range(200))
    assert found["energy"] == pytest.approx(49.8, abs=0.5)

    axes = plots.clusters("hits", "clusters", conditions="cells", event=7).axes[0]
    _, hits, rings = axes.collections
    assert axes.get_xlabel() == "x (cm)"
    np.testing.assert_array_equal(rings.get_offsets(), [[found["x"][7], found["y"][7]]])
    assert np.abs(hits.get_offsets()[-1] - rings.get_offsets()).max() < 1.1

    for event in range(3):
        fit, points = plots.pulse("beam", "hits", conditions="pulses", event=event).axes[0].lines
        assert points.get_ydata().max() > 1000
        assert np.abs(points.get_ydata() - fit.get_ydata()).max() < 20
