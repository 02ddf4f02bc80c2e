import os
import sysconfig

os.environ["OMP_NUM_THREADS"] = "1"  # OpenMP reads it when kreco is imported

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

import kreco

matplotlib.use("agg")
os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]

SMALL = {
    "ecal": {"regions": "endcap", "readout_fraction": 0.02},
    "clusters": {"pileup": 10},
    "pixels": {"pileup": 5},
    "tracks": {"pileup": 5},
    "vertices": {"pileup": 10},
    "dedx": {"tracks": 40, "vertices": [2, 2, 2, 2, 2]},
}


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """For each app, the paths of a simulated input and of its result."""
    folder = tmp_path_factory.mktemp("samples")
    paths = {app: (folder / f"{app}_input.h5", folder / f"{app}_result.h5") for app in SMALL}
    for app, (simulated, result) in paths.items():
        kreco.simulate(app, {"simulation": {app: SMALL[app]}}, events=3, output=simulated, tables=[])
        kreco.run(app, simulated, output=result, tables=[])
    return paths


@pytest.fixture(params=SMALL)
def app(request):
    return request.param


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture
def assert_same():
    """Compares datasets of NumPy tables: their names, types and values."""

    def compare(actual, expected):
        assert set(actual) == set(expected)
        for name, table in expected.items():
            assert set(actual[name]) == set(table), name
            for column, values in table.items():
                np.testing.assert_array_equal(actual[name][column], values, f"{name}.{column}", strict=True)

    return compare
