"""Who made an HDF5 file, and whether it still holds what it was made with."""

from pathlib import Path

import h5py
import numpy as np
import xxhash

from kreco.errors import InputError
from kreco.hdf5 import storage

MAKER = "made_by"
CHECKSUM = "checksum"


def sign(file: h5py.File, maker: str) -> None:
    file.attrs[MAKER] = maker
    file.attrs[CHECKSUM] = checksum(file)


def objection_to_replacing(maker: str, path: Path) -> str | None:
    try:
        with storage.open_file(path) as file:
            if not len(file) and not len(file.attrs):
                return None
            if MAKER not in file.attrs:
                return f"it has no record that {maker} made it"
            if str(file.attrs[MAKER]) != maker:
                return f"it was made by {str(file.attrs[MAKER])!r:.60}, not by {maker}"
            return None if checksum(file) == str(file.attrs.get(CHECKSUM)) else "it was changed after it was made"
    except (InputError, OSError, KeyError, RuntimeError) as error:
        return f"a file is in the way ({error})"


def checksum(file: h5py.File) -> str:
    """Of all names, attributes and values. Only the command that made a file ever checks it."""
    digest = xxhash.xxh3_64(repr(sorted(item for item in file.attrs.items() if item[0] != CHECKSUM)).encode())
    for name in sorted(storage.link_names(file)):
        digest.update(name)
        if not isinstance(file.get(name, getlink=True), h5py.HardLink):
            continue
        stored = file[name]
        digest.update(repr(sorted(stored.attrs)).encode())
        if isinstance(stored, h5py.Dataset) and stored.ndim and stored.dtype.kind in "iuf":
            digest.update(f"{stored.dtype} {stored.shape}".encode())
            for rows in storage.steps(stored):
                digest.update(np.ascontiguousarray(stored[rows]).tobytes())
    return digest.hexdigest()
