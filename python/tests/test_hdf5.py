"""HDF5 files whose values are out of reach are refused by the cause's name."""

import fcntl
from pathlib import Path

import h5py
import numpy as np
import pytest

import kreco


def virtual_column(path, source, rows=3):
    layout = h5py.VirtualLayout((rows,), "f8")
    layout[:3] = h5py.VirtualSource(source, "t/x", (3,))
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("t/x", layout)


def test_a_virtual_column_needs_its_source():
    kreco.write("data/real.h5", {"t": {"x": [1.0, 2.0, 3.0]}})
    virtual_column("data/near.h5", "real.h5")
    virtual_column("data/far.h5", "near.h5")
    virtual_column("data/longer.h5", "real.h5", rows=5)
    assert kreco.read("data/far.h5")["t"]["x"].tolist() == [1, 2, 3]
    with pytest.raises(kreco.InputError, match=r"column x: .*2 of its values have no source"):
        kreco.read("data/longer.h5")
    kreco.write("data/real.h5", {"t": {"y": [1.0]}})
    for _ in ("without the dataset", "without the file"):
        with pytest.raises(
            kreco.InputError, match=r"column x: it is virtual, and its source 't/x' in 'real\.h5' is missing"
        ):
            kreco.read("data/far.h5")
        Path("data/real.h5").unlink(missing_ok=True)


@pytest.mark.parametrize("name", ["t", "t/x"])
def test_a_link_that_leads_nowhere(name):
    with h5py.File("link.h5", "w") as file:
        file[name] = h5py.ExternalLink("moved.h5", "/t")
    with pytest.raises(kreco.InputError, match=r"links to a file that is missing.*moved\.h5"):
        kreco.read("link.h5")


def test_a_locked_file():
    kreco.write("data.h5", {"t": {"x": [1]}})
    with Path("data.h5").open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # as HDF5 does while it writes
        with pytest.raises(kreco.InputError, match=r"data\.h5: the file is locked"):
            kreco.read("data.h5")


def test_a_missing_filter():
    with h5py.File("data.h5", "w") as file:
        column = file.create_dataset("t/x", (4,), "u1", chunks=(4,), compression=300, allow_unknown_filter=True)
        column.id.write_direct_chunk((0,), b"1234")
    with pytest.raises(kreco.InputError, match=r"column x: its compression, filter 300.* is not installed"):
        kreco.read("data.h5")


@pytest.mark.parametrize(("kind", "member"), [("frame", "block0_values"), ("frame_table", "table")])
@pytest.mark.parametrize("key", ["tracks", "my/tracks"])
def test_a_frame_from_to_hdf(kind, member, key):
    with h5py.File("frame.h5", "w") as file:
        file[f"{key}/{member}"] = np.zeros((3, 2))
        file[key].attrs["pandas_type"] = np.bytes_(kind)
    with pytest.raises(kreco.InputError, match=r"to_hdf wrote this.*kreco\.write"):
        kreco.read("frame.h5")
