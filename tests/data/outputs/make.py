"""Writes the HDF5 files of this folder: inputs that refer to other files, and an output as users edit it.

It needs `kreco` on the PATH.
"""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py

HERE = Path(__file__).parent


def write_links() -> None:
    """Each leads to real.h5 or real_1.h5, which the tests provide."""
    with h5py.File(HERE / "external.h5", "w") as file:
        file["t/x"] = h5py.ExternalLink("real.h5", "t/x")
    with h5py.File(HERE / "indirect.h5", "w") as file:
        file["t"] = h5py.ExternalLink("/moved/since/external.h5", "t")
        file["circle"] = h5py.ExternalLink("indirect.h5", "circle")
    layout = h5py.VirtualLayout((1,), "i4")
    layout[:] = h5py.VirtualSource("real.h5", "t/x", (1,))
    with h5py.File(HERE / "virtual.h5", "w") as file:
        file.create_virtual_dataset("t/x", layout)
    with h5py.File(HERE / "blocks.h5", "w") as file:
        space = h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
        space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (1,), (1,))
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        properties.set_virtual(space, b"real_%b.h5", b"t/x", h5py.h5s.create_simple((1,)))
        h5py.h5d.create(file.id, b"x", h5py.h5t.NATIVE_INT32, space, dcpl=properties)


@contextmanager
def edited(name: str) -> Iterator[h5py.File]:
    with h5py.File(shutil.copy(HERE / "made.h5", HERE / f"{name}.h5"), "r+") as file:
        yield file


def write_edits() -> None:
    with TemporaryDirectory() as folder:
        table = Path(folder, "t.csv")
        table.write_text("x\n1\n")
        subprocess.run(["kreco", "convert", table, HERE / "made.h5", "--made-by", "test", "--force"], check=True)
    with edited("added_column") as file:
        file["t/y"] = [2]
    with edited("added_note") as file:
        file.attrs["note"] = "from Tuesday"
    with edited("added_unit") as file:
        file["t/x"].attrs["unit"] = "cm"
    with edited("renamed_table") as file:
        file.move("t", "kept")


if __name__ == "__main__":
    write_links()
    write_edits()
