"""A table as NumPy holds it: a 1-D array for each column, or a 2-D one for an array column."""

from collections.abc import Iterable, Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kreco.errors import AbsentError, InputError, located, missing, warn

Array = NDArray[Any]
Columns = dict[str, Array]

STAND_INS = {"bool": np.uint8, "float16": np.float32}  # for types that HDF5 or ROOT lacks
WIDER_TYPES = {"int8": np.int32, "int16": np.int32, "float128": np.float64}  # for those that a dataset lacks


class Table(Columns):
    """Columns by name, with a helpful message for one that is absent."""

    def __missing__(self, name: str) -> Array:
        raise AbsentError(str(missing("column", name, self)))


def holds_numbers(kind: np.dtype[Any]) -> bool:
    return kind.base.kind in "biuf"


def event_keys(names: Iterable[Any]) -> list[str]:
    """The columns that identify a row's event: `event` and any `run`, in any case. Conditions have none."""
    names = [name for name in names if isinstance(name, str)]
    runs, events = ([name for name in names if name.lower() == key] for key in ("run", "event"))
    return runs + events if events else []


def as_event_numbers(values: Array) -> Array:
    """Event or run numbers, in their proper type. A float is refused where its neighbours would round to it."""
    if values.ndim != 1:
        raise InputError("it must have one number for each row, not an array")
    if values.dtype.kind == "f":
        bits = min(np.finfo(values.dtype).nmant + 1, 53)
        for value in values[np.isfinite(values) & (values >= 2**bits)][:1]:
            raise InputError(
                f"{int(value)} may have lost digits, since {values.dtype.name} holds every whole number only below "
                f"2^{bits}. Store event and run numbers as integers from the start"
            )
    with np.errstate(invalid="ignore"):
        numbers = values.astype(np.uint64, copy=False)
    for value in values[(values < 0) | (numbers != values)][:1]:
        raise InputError(f"an event or a run has a whole number from 0, not {value}")
    return numbers


def leave_out(labels: list[Any], names: Iterable[Any], location: str) -> None:
    """Warns of the columns that hold no numbers. Without its `event` or `run`, a table would merge events."""
    for key in event_keys(names):
        if key in labels:
            raise InputError(f"{location}: column {key}: it must hold whole numbers, since it tells events apart")
    if labels:
        warn(f"{location}: left out, for not holding numbers: {', '.join(map(str, labels))}")


def as_column(values: Any, *, is_event_key: bool = False) -> Array:
    if np.ma.is_masked(values):
        raise InputError("some of its values are masked")
    try:
        array = np.asarray(values)
        if array.dtype == object:  # pandas's cells of lists, or of mixed numbers
            array = np.array(array.tolist())
    except ValueError as error:
        raise InputError("its rows differ in length") from error
    except TypeError as error:  # as CuPy and PyTorch refuse
        raise InputError(f"NumPy cannot read it. If it is on a GPU, copy it to the host ({error})") from error
    if not holds_numbers(array.dtype):
        raise InputError(f"a dataset holds only numbers, and this has {array.dtype.name} values")
    if array.ndim not in (1, 2):
        raise InputError(f"it has {array.ndim} dimensions, and a column has 1 or 2")
    if array.ndim == 2 and array.shape[1] == 0:
        raise InputError("its rows are empty")
    if is_event_key and array.dtype.kind == "f":  # now, since a wider type would hide lost digits
        return as_event_numbers(array)
    native = array.dtype.newbyteorder("=")
    return array.astype(STAND_INS.get(native.name, native), copy=False)


def storable(column: Array) -> Array:
    """A checked column in one of a dataset's types, and aligned."""
    return np.require(column, WIDER_TYPES.get(column.dtype.name), "A")


def as_name(name: Any) -> str:
    if not isinstance(name, str) or name in ("", ".", "..") or "/" in name or not name.isprintable():
        raise InputError(f"{name!r} cannot name a table or a column")
    return name


def as_table(table: Mapping[Any, Any] | Array) -> Table:
    """Checks a mapping or a structured array. As in the programs, names lose their case."""
    names = list(table.dtype.names or ()) if isinstance(table, np.ndarray) else list(table)
    if not names:
        raise InputError("it has no named columns")
    columns: Columns = {}
    for name in names:
        key = as_name(name).lower()
        if key in columns:
            raise InputError(f"it has the column {key} twice")
        with located(f"column {name}"):
            columns[key] = as_column(table[name], is_event_key=name in event_keys(names))
    first, rows = next(iter(columns)), row_count(columns)
    for name, column in columns.items():
        if len(column) != rows:
            raise InputError(f"column {name} has {len(column)} rows, but column {first} has {rows}")
    return Table(join_entries(columns))


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def take_rows(columns: Columns, rows: Array | slice) -> Table:
    return Table({name: column[rows] for name, column in columns.items()})


def concatenate(parts: list[Table]) -> Table:
    return Table({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def join_entries(columns: Columns) -> Columns:
    """Makes `adc_0`, `adc_1`, ... one array column `adc`, as the CSV reader does."""
    scalars = {name for name, column in columns.items() if column.ndim == 1}
    joined: Columns = {}
    for name, column in columns.items():
        stem = name.rpartition("_")[0]
        entries = list(takewhile(scalars.__contains__, (f"{stem}_{entry}" for entry in count())))
        if not stem or stem in columns or len(entries) < 2 or name not in entries:
            joined[name] = column
        elif stem not in joined:
            joined[stem] = np.stack([columns[entry] for entry in entries], axis=1)
    return joined


def split_entries(columns: Columns) -> Columns:
    split: Columns = {}
    for name, column in columns.items():
        split |= {name: column} if column.ndim == 1 else {f"{name}_{k}": entry for k, entry in enumerate(column.T)}
    return split
