"""Reading the tables of an open HDF5 file."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import h5py
import numpy as np

from kreco.columns import Array, Table, as_table, concatenate, event_keys, holds_numbers, leave_out
from kreco.errors import InputError, located, missing
from kreco.events import EventIndex, Events
from kreco.hdf5 import FORMAT_VERSION, METADATA_TEXTS, STEP_ROWS, storage
from kreco.lineup import Lineup


def stored_columns(table: h5py.Group | h5py.Dataset) -> tuple[dict[str, np.dtype[Any]], int]:
    """The columns' types, and the number of rows."""
    if "pandas_type" in table.attrs:
        raise InputError(
            "pandas's to_hdf wrote it, in a layout of its own. "
            "Load it with pandas.read_hdf, and pass the frame to kreco.write or kreco.run"
        )
    if not isinstance(table, h5py.Group):
        if not isinstance(table, h5py.Dataset) or not table.dtype.names or table.ndim != 1:
            raise InputError("a table is a group with a dataset for each column, or one compound dataset")
        return {name: table.dtype[name] for name in table.dtype.names}, len(table)
    columns = {name: storage.member(table, name) for name in table}
    for name, column in columns.items():
        if isinstance(column, h5py.Group) and "pandas_type" in column.attrs:
            with located(name):
                stored_columns(column)
        if not isinstance(column, h5py.Dataset) or not column.ndim:
            raise InputError(f"{name} is not a column: it has no rows")
    rows = {name: len(column) for name, column in columns.items()}
    if len(set(rows.values())) > 1:
        raise InputError(f"its columns differ in their number of rows: {rows}")
    return {name: column.dtype for name, column in columns.items()}, max(rows.values(), default=0)


class TableReader:
    """A group with a dataset for each column, or one compound dataset."""

    def __init__(self, stored: h5py.Group | h5py.Dataset, location: str) -> None:
        self.location = location
        self._stored = stored
        self._checked: set[str] = set()
        with located(location):
            self._types, self.rows = stored_columns(stored)
        self._keys = event_keys(self._types)

    @property
    def has_events(self) -> bool:
        return bool(self._keys)

    @property
    def has_runs(self) -> bool:
        return len(self._keys) > 1

    def read(self, rows: slice = slice(None)) -> Table:
        return self._read(self._numeric_columns, rows)

    def read_events(self, index: EventIndex, events: slice) -> Table:
        return concatenate([self.read(rows) for rows in index.row_ranges(events)])

    def index(self) -> EventIndex:
        """Refuses a table in which an event's rows are not adjacent."""
        stretches = self.stretches
        if repeat := stretches.events.first_repeat():
            raise InputError(
                f"{self.location}: {repeat} comes back after another. `kreco convert --group-events` sorts a dataset"
            )
        return stretches

    @cached_property
    def stretches(self) -> EventIndex:
        """The stretches of rows that have one event. An event may have several."""
        return EventIndex.of(self._event_chunks())

    def _event_chunks(self) -> Iterator[Events]:
        if not self._keys:
            with located(self.location):
                raise missing("column", "event", self._types)
        for start in range(0, max(self.rows, 1), STEP_ROWS):
            keys = self._read(self._keys, slice(start, start + STEP_ROWS))
            with located(self.location):
                events = Events.of(keys)
            yield events

    @cached_property
    def _numeric_columns(self) -> list[str]:
        others = [name for name, kind in self._types.items() if not holds_numbers(kind)]
        leave_out(others, self._types, self.location)
        return [name for name in self._types if name not in others]

    def _read(self, names: list[str], rows: slice) -> Table:
        columns = {}
        with located(self.location):
            if not isinstance(self._stored, h5py.Group):
                records = self._load(self._stored, rows)
                return as_table({name: records[name] for name in names})
            for name in names:
                with located(f"column {name}"):
                    columns[name] = self._load(self._stored[name], rows)
            return as_table(columns)

    def _load(self, stored: h5py.Dataset, rows: slice) -> Array:
        if stored.is_virtual and (identity := f"{stored.file.filename}:{stored.name}") not in self._checked:
            storage.require_sources(stored)
            self._checked.add(identity)
        try:
            return np.asarray(stored[rows])
        except OSError as error:
            raise storage.failure_to_read(stored, error) from error


class Reader:
    def __init__(self, file: h5py.File, location: str, *, is_one_table: bool = False) -> None:
        """A single CSV file is one table, which answers to any name."""
        self.location = location
        self._file = file
        self._stored_names = {name.lower(): name for name in file}
        self.names: list[str] = sorted(self._stored_names)
        self._is_one_table = is_one_table
        self._tables: dict[str, TableReader] = {}
        self.metadata: dict[str, Any] = {}
        if "format_version" in file.attrs:
            version = int(np.asarray(file.attrs["format_version"]).item())
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{location}: its format version is {version}, and this kreco reads up to {FORMAT_VERSION}. "
                    "Use a newer kreco"
                )
            self.metadata = {"format_version": version} | {key: file.attrs.get(key, "") for key in METADATA_TEXTS}

    def table(self, name: str) -> TableReader:
        if name not in self._tables:
            stored_name = self._stored_names.get(self.names[0] if self._is_one_table else name.lower())
            with located(self.location):
                if stored_name is None:
                    raise missing("table", name, self.names)
                stored = storage.member(self._file, stored_name)
            self._tables[name] = TableReader(stored, f"{self.location}, table {name}")
        return self._tables[name]

    def event_tables(self) -> list[TableReader]:
        """The table `events` comes first. Whatever the file holds beside its tables is passed over."""
        tables = []
        for name in sorted(self.names, key=lambda name: name != "events"):
            with suppress(InputError):
                tables.append(self.table(name))
        return [table for table in tables if table.has_events]

    def lineup(self) -> Lineup:
        """Every event of any table."""
        lineups = [Lineup.of(table.stretches.events) for table in self.event_tables()]
        with located(self.location):
            return Lineup.joint(lineups)
