"""Tables as NumPy, pandas or Awkward hold them."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import awkward as ak
import numpy as np
import pandas as pd

from kreco.columns import (
    Array,
    Columns,
    Table,
    as_column,
    as_table,
    event_keys,
    leave_out,
    split_entries,
    storable,
    take_rows,
)
from kreco.errors import InputError, located, missing
from kreco.events import Events
from kreco.jagged import Lists, common_lengths
from kreco.lineup import Lineup
from kreco.native import core

Library = Literal["np", "pd", "ak"]
LIBRARIES = get_args(Library)

# An empty list has no record to hold its event's number, so an Awkward table carries its Lineup in `attrs`.
LINEUP_ATTRIBUTE = "@kreco_lineup"


def check_library(library: str) -> None:
    if library not in LIBRARIES:
        raise missing("library", library, LIBRARIES)


def from_any(table: Any) -> tuple[Table, Lineup | None]:
    """The table's columns, and the events of its lists if it has lists."""
    if isinstance(table, pd.DataFrame):
        return as_table(from_pandas(table)), None
    if isinstance(table, ak.Array):
        return from_awkward(table)
    if isinstance(table, Mapping) and any(isinstance(column, ak.Array) for column in table.values()):
        return from_awkward(as_records(table))
    if isinstance(table, Mapping | np.ndarray):
        return as_table(table), None
    raise InputError(f"a table is a mapping of columns, a DataFrame or an array of records, not {type(table).__name__}")


def plain_columns(table: Any) -> Any:
    """The arrays of a DataFrame that has only NumPy's numbers and a bare index. Anything else stays as it is."""
    if not isinstance(table, pd.DataFrame) or table.index.names != [None] or table.columns.has_duplicates:
        return table
    columns = {name: series.array for name, series in table.items()}
    is_plain = all(isinstance(column, pd.arrays.NumpyExtensionArray) for column in columns.values())
    return {name: np.asarray(column) for name, column in columns.items()} if is_plain else table


def to_native(tables: Mapping[str, Table]) -> core.Arrays:
    """For checked tables."""
    arrays = core.Arrays()
    if not arrays.add_tables({name: {key: storable(t[key]) for key in t} for name, t in tables.items()}):
        raise InputError("an array column may have at most 2^20 entries in a row")
    return arrays


def label_columns(table: Any) -> list[Any]:
    """The names of a DataFrame's columns of text, dates or categories other than numbers."""

    def is_label(column: "pd.Series[Any]") -> bool:
        if column.dtype == "category":
            return not pd.api.types.is_numeric_dtype(column.cat.categories)
        return pd.api.types.infer_dtype(column) in ("string", "datetime64", "datetime", "date")

    return [name for name, column in table.items() if is_label(column)] if isinstance(table, pd.DataFrame) else []


def without_labels(table: Any, location: str) -> Any:
    if not (labels := label_columns(table)):
        return table
    leave_out(labels, [*table.index.names, *table.columns], location)
    return table.drop(columns=labels)


def label_codes(table: Any) -> Columns:
    """For each of `label_columns`, numbers that are equal where its values are."""
    labels = label_columns(table)
    columns = ((name, column) for name, column in (table.items() if labels else ()) if name in labels)
    return {str(name): pd.factorize(column)[0] for name, column in columns}


def from_pandas(frame: pd.DataFrame) -> Columns:
    """Levels of the index that have a name become columns, and so do outer ones, which may tell collisions apart."""
    outer = [f"level_{place}" if name is None else name for place, name in enumerate(frame.index.names[:-1])]
    if outer:
        frame = frame.rename_axis([*outer, frame.index.names[-1]])
    frame = frame.reset_index([level for level in frame.index.names if level is not None and level not in frame])
    if frame.columns.has_duplicates:
        raise InputError(f"it has the column {frame.columns[frame.columns.duplicated()][0]} twice")
    columns = {}
    for name in frame.columns:
        series = frame[name]
        # A NaN is a number, which the apps deal with.
        if series.dtype.kind != "f" and series.isna().any():
            raise InputError(f"column {name}: some of its values are missing")
        columns[name] = series.to_numpy()
    return columns


def as_records(table: Mapping[str, Any]) -> ak.Array:
    columns = dict(table)
    for name in event_keys(table):
        # Awkward would widen single precision in a Python list, and so hide lost digits.
        if isinstance(table[name], list | tuple | pd.Series) and all(map(np.isscalar, table[name])):
            with located(f"column {name}"):
                columns[name] = as_column(table[name], is_event_key=True)
    attributes = next(column.attrs for column in table.values() if isinstance(column, ak.Array))
    try:
        return ak.Array(columns, attrs=attributes)
    except (TypeError, ValueError) as error:
        raise InputError("its columns must be arrays of one length") from error


def from_awkward(array: ak.Array) -> tuple[Table, Lineup | None]:
    """Lists of varying length are events, which count from 0 unless there is a field `event`."""
    lists = {}
    for name in array.fields:
        with located(f"column {name}"):
            field = Lists.of(array[name])
            lists[name] = field.with_width(int(field.lengths[1].max(initial=1))) if len(field.lengths) > 1 else field
    if not any(field.lengths for field in lists.values()):
        return as_table({name: field.values for name, field in lists.items()}), None

    if not event_keys(lists):
        lists = {"event": Lists(np.arange(len(array), dtype=np.uint64))} | lists
    keys = {name: lists[name].without_lists_of_one() for name in event_keys(lists)}
    lengths = common_lengths(lists | keys)
    table = as_table({name: field.spread(lengths) for name, field in (lists | keys).items()})
    if any(key.lengths for key in keys.values()):
        lineup = lineup_of_rows(Events.of(table), lengths[0])
    else:
        lineup = Lineup(Events.of({name: key.values for name, key in keys.items()}), np.arange(len(array)), len(array))
    if repeat := lineup.events.first_repeat():
        raise InputError(f"two of its lists are {repeat}. Tell them apart with a field `run`, or number them anew")
    remembered = array.attrs.get(LINEUP_ATTRIBUTE)
    return table, (remembered and lineup.completed_by(remembered)) or lineup


def lineup_of_rows(events: Events, counts: Array) -> Lineup:
    """From the event of each row, and the length of each list."""
    places = np.flatnonzero(counts)
    firsts = (np.cumsum(counts) - counts)[places]
    for row in np.setdiff1d(events.changes(), firsts)[:1]:
        raise InputError(f"a list is one event, but one has both {events.name(row - 1)} and {events.name(row)}")
    return Lineup(events[firsts], places, len(counts))


def to_library(table: Table, library: Library, lineup: Lineup | None) -> Any:
    """Awkward needs a `lineup` for a table of events."""
    if library == "np":
        return table
    if library == "pd":
        return pd.DataFrame(split_entries(table))
    if lineup is None or "event" not in table:
        return ak.zip(dict(table), depth_limit=1)
    places = lineup.places_of(Events.of(table))
    records = ak.zip(dict(take_rows(table, np.argsort(places, kind="stable"))), depth_limit=1)
    return ak.unflatten(records, np.bincount(places, minlength=lineup.size), attrs={LINEUP_ATTRIBUTE: lineup})
