"""Writing tables into a new HDF5 file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from kreco.columns import Array, Columns, Table, as_name
from kreco.errors import InputError, located
from kreco.hdf5 import FORMAT_VERSION, METADATA_TEXTS, provenance
from kreco.hdf5.storage import steps
from kreco.metadata import without_paths


class Writer:
    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self._file.attrs["format_version"] = np.int32(FORMAT_VERSION)
        self.describe({})

    def describe(self, metadata: Mapping[str, Any]) -> None:
        metadata = without_paths(metadata)
        self._file.attrs.update({key: str(metadata.get(key, "")) for key in METADATA_TEXTS})

    def append(self, name: str, table: Table) -> None:
        """Later rows of a table have the columns of the first. A column widens if they need that."""
        if as_name(name) not in self._file:
            group = self._file.create_group(name, track_order=True)
            for column, values in table.items():
                entries = values.shape[1:]
                chunk_rows = min(max(4 * len(values), 256), 1 << 16)
                group.create_dataset(column, data=values, maxshape=(None, *entries), chunks=(chunk_rows, *entries))
            return
        for column, values in table.items():
            with located(f"column {column}"):
                extend(self._file[name], column, values)

    def add_texts(self, name: str, texts: Columns) -> None:
        """For an app's input only, since a dataset holds no text. A name that cannot be stored is left out."""
        for column, values in texts.items():
            with suppress(InputError):
                if as_name(column).lower() not in self._file[name]:
                    self._file[name][column.lower()] = values


@contextmanager
def new_file(path: Path, maker: str | None) -> Iterator[Writer]:
    """A scratch file has no `maker`."""
    # With a cache, rows that a full disk refused would stay in it, and crash the library when it closes.
    file = h5py.File(path, "x", rdcc_nbytes=0)
    try:
        yield Writer(file)
        if maker:
            provenance.sign(file, maker)
    except BaseException:
        with suppress(OSError, RuntimeError):  # the first failure is the one to report
            file.close()
        raise
    try:
        file.close()
    except RuntimeError as error:
        raise OSError(str(error)) from error


def extend(table: h5py.Group, column: str, values: Array) -> None:
    if not len(values):
        return
    if (kind := common_type(table[column], values)) != table[column].dtype:
        change_type(table, column, kind)
    stored = table[column]
    stored.resize(len(stored) + len(values), axis=0)
    stored[len(stored) - len(values) :] = values.astype(kind, copy=False)


def common_type(stored: h5py.Dataset, values: Array) -> np.dtype[Any]:
    """A type that keeps every value of both. HDF5 itself would clamp or round one that does not fit."""
    kinds = [np.promote_types(stored.dtype, values.dtype)]
    if kinds[0].kind == "f" and {stored.dtype.kind, values.dtype.kind} == {"i", "u"}:
        kinds = sorted(map(np.dtype, (np.int64, np.uint64)), key=lambda kind: kind != stored.dtype)
    if values.shape[1:] == stored.shape[1:] and not hides_rounding(stored, values):
        for kind in kinds:
            if fits(values, kind) and (kind == stored.dtype or all(fits(stored[rows], kind) for rows in steps(stored))):
                return kind
    raise InputError(
        f"it changes from {describe_type(stored)} to {describe_type(values)}, and no type holds the values of both"
    )


def hides_rounding(stored: h5py.Dataset, values: Array) -> bool:
    """Whether whole numbers meet floats that are too large to be exact, which a wider type would pass off as exact."""
    if {stored.dtype.kind, values.dtype.kind} not in ({"f", "i"}, {"f", "u"}):
        return False
    floats = [values] if values.dtype.kind == "f" else (stored[rows] for rows in steps(stored))
    return any(np.any(np.abs(part) >= 2.0 ** (np.finfo(part.dtype).nmant + 1)) for part in floats)


def fits(values: Array, kind: np.dtype[Any]) -> bool:
    if values.dtype == kind or values.dtype.kind == "f":  # a float is only ever widened
        return True
    with np.errstate(invalid="ignore"):
        converted = values.astype(kind)
        return np.array_equal(converted.astype(values.dtype), values) and np.array_equal(converted < 0, values < 0)


def change_type(table: h5py.Group, column: str, kind: np.dtype[Any]) -> None:
    narrow = table[column]
    wide = table.create_dataset(None, narrow.shape, kind, maxshape=narrow.maxshape, chunks=narrow.chunks)
    for rows in steps(narrow):
        wide[rows] = narrow[rows].astype(kind)
    # Columns are listed in the order in which they were linked, so all are linked anew.
    for name, stored in (dict(table) | {column: wide}).items():
        del table[name]
        table[name] = stored


def describe_type(column: Array) -> str:
    return str(column.dtype) + "".join(f"[{width}]" for width in column.shape[1:])
