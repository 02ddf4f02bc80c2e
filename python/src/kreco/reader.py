"""Reading the tables of a dataset on disk. The apps' own readers do the work, so both see the same values."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from kreco.columns import Table, as_table, concatenate, event_keys, leave_out
from kreco.errors import InputError, located, missing
from kreco.events import EventIndex, Events
from kreco.lineup import Lineup
from kreco.native import core

PathLike = str | os.PathLike[str]


def is_hdf5(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".h5", ".hdf5")


class TableReader:
    def __init__(self, reader: "Reader", stored_name: str, location: str) -> None:
        self.location = location
        self._reader = reader
        self._name = stored_name
        self._columns = [column.lower() for column in reader.stored.columns(stored_name)]
        self._keys = event_keys(self._columns)

    @property
    def has_events(self) -> bool:
        return bool(self._keys)

    @property
    def has_runs(self) -> bool:
        return len(self._keys) > 1

    @cached_property
    def stored(self) -> core.StoredTable:
        """Opened only when needed, since CSV is read once to find its types."""
        return self._reader.opened.enter_context(closing(core.StoredTable(self._reader.location, self._name)))

    def read(self, rows: slice = slice(None)) -> Table:
        first = int(rows.start or 0)
        columns = self._numbers.read(first, sys.maxsize if rows.stop is None else int(rows.stop) - first)
        with located(self.location):
            return as_table(columns)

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
        if not self._keys:
            with located(self.location):
                raise missing("column", "event", self._columns)
        numbers, runs, rows = self._reader.stored.stretches(self._name)
        counts = rows.astype(int)
        return EventIndex(Events(numbers, runs), counts.cumsum() - counts, counts)

    @cached_property
    def _numbers(self) -> core.StoredTable:
        leave_out(self.stored.left_out, self._columns, self.location)
        return self.stored


class Reader:
    def __init__(self, path: PathLike, opened: ExitStack) -> None:
        self.location = os.fspath(path)
        self.opened = opened
        self.stored = opened.enter_context(closing(core.StoredDataset(path)))
        self.metadata = self.stored.metadata()
        self._stored_names = {name.lower(): name for name in self.stored.tables()}
        self.names: list[str] = sorted(self._stored_names)
        self._is_one_table = Path(path).is_file() and not is_hdf5(path)
        self._tables: dict[str, TableReader] = {}
        if not self.names and Path(path).is_dir():
            raise InputError(f"{path}: there are no tables in it")

    def table(self, name: str) -> TableReader:
        """A single CSV file is one table, which answers to any name."""
        if name not in self._tables:
            stored_name = self._stored_names.get(self.names[0] if self._is_one_table else name.lower())
            if stored_name is None:
                with located(self.location):
                    raise missing("table", name, self.names)
            self._tables[name] = TableReader(self, stored_name, f"{self.location}, table {name}")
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


@contextmanager
def open_reader(path: PathLike) -> Iterator[Reader]:
    with ExitStack() as opened:
        yield Reader(path, opened)
