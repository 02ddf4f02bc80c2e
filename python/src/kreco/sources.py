"""Datasets as the C++ takes them. Arrays that it can read as they are pass without a look at their values."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from kreco.columns import Table
from kreco.datasets import Checked, Dataset, Origin, Source, Tables, numbers_of
from kreco.errors import InputError
from kreco.libraries import label_codes, plain_columns, to_native
from kreco.lineup import Lineup
from kreco.native import core
from kreco.reader import PathLike, open_reader


def as_input(source: Source, *, is_stored: bool = False) -> tuple[core.Arrays | PathLike, Origin | Lineup | None]:
    """Also what is known of events that have no rows. If the result `is_stored`, a table `events` must list those."""
    if isinstance(source, dict):
        origin = source.origin if isinstance(source, Dataset) else None
        if not (is_stored and origin):
            arrays = core.Arrays.of(source) or core.Arrays.of({name: plain_columns(t) for name, t in source.items()})
            if arrays is not None:
                return arrays, origin
    elif isinstance(source, str | os.PathLike):
        return source, None
    checked = Checked.of(numbers_of(source))
    return with_labels(checked.with_event_list(), source), checked.lineup


def with_labels(tables: dict[str, Table], source: Tables) -> core.Arrays:
    """An app must see the labels, as in a file: one may tell collisions apart, or stand where it needs numbers."""
    arrays = to_native(tables)
    for name in tables.keys() & source.keys():
        for column, codes in label_codes(source[name]).items():
            arrays.add_text(name, column, codes)
    return arrays


@dataclass(frozen=True)
class Conditions:
    """A copy in memory of a dataset, without the tables that hold several events."""

    source: Source
    """Gives the same conditions in another process."""
    arrays: core.Arrays | None
    """None for a file that only the app can judge."""

    @staticmethod
    def of(source: Source) -> "Conditions":
        if isinstance(source, str | os.PathLike):
            return Conditions(source, load_conditions(source))
        tables = Checked.of(numbers_of(source)).tables
        kept = {name: table for name, table in tables.items() if not has_several_events(table)} or tables
        copies = {name: Table({column: np.array(values) for column, values in t.items()}) for name, t in kept.items()}
        return Conditions(copies, with_labels(copies, source))


def has_several_events(table: dict[str, Any]) -> bool:
    return "event" in table and bool(np.any(table["event"] != table["event"][:1]))


def load_conditions(path: PathLike) -> core.Arrays | None:
    with open_reader(path) as reader:
        try:
            tables = {name: reader.table(name) for name in reader.names}
            kept = {name: t for name, t in tables.items() if not t.has_events or len(t.stretches.events) <= 1}
            arrays = core.Arrays.of({name: table.stored.read(0, 2**63) for name, table in kept.items()})
        except InputError:  # the app may not need that table
            return None
        if arrays is not None:
            arrays.set_origin(path)
            for name, table in kept.items():
                for column in table.stored.left_out:
                    arrays.add_text(name, column, None)
        return arrays
