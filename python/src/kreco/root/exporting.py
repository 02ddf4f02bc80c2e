"""From a dataset to a ROOT file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args

import awkward as ak
import numpy as np
import uproot
import yaml

from kreco.columns import Columns, Table
from kreco.datasets import chunks, lineup_for
from kreco.errors import InputError, KrecoError, located, missing, require_positive
from kreco.events import Events, batches
from kreco.jagged import to_lists
from kreco.metadata import without_paths
from kreco.outputs import refuse_overwrite, staged
from kreco.reader import PathLike, Reader, open_reader
from kreco.root import mapping as maps
from kreco.root.mapping import Branches, FileMap, Index, MappingSource, TableMap
from kreco.root.trees import one_line, open_root

Format = Literal["ttree", "rntuple"]
DEFAULT_TREE = "Events"
STORED_TEXTS = (maps.STORED_MAPPING, maps.STORED_METADATA)


def to_root(
    dataset: PathLike,
    output: PathLike,
    mapping: MappingSource | None = None,
    *,
    format: Format = "ttree",
    events_of: PathLike | None = None,
    chunk_rows: int = 1_000_000,
    force: bool = False,
) -> None:
    """Writes a tree with an entry for each event, and one for each table of conditions.

    With no mapping, every column becomes the branch `<table>_<column>`. With `events_of`, the entries are the events
    of that dataset, so the tree lines up with the one that it came from. Only with `force` is anything but an earlier
    export replaced.
    """
    if format not in get_args(Format):
        raise missing("format", format, get_args(Format))
    require_positive("the rows in a chunk", chunk_rows)
    refuse_overwrite(output, [dataset, mapping, events_of])
    with staged(Path(output), None if force else objection_to_replacing) as partial, open_reader(dataset) as reader:
        events = (reader.lineup() if events_of is None else lineup_for(reader, events_of)).events
        file_map = complete_mapping(reader, events) if mapping is None else with_runs(maps.load(mapping), events)
        check_writable(file_map)
        with encoding(output), partial.open("x+b") as stream, uproot.recreate(stream) as file:
            if file_map.tables:
                entries = event_entries(reader, file_map, events, chunk_rows)
                write_tree(file, file_map.tree or DEFAULT_TREE, entries, format, counters(file_map))
            for name, conditions in file_map.conditions.items():
                table = reader.table(name)
                rows = (as_branches(chunk, conditions.columns, table.location) for chunk in chunks(table, chunk_rows))
                write_tree(file, conditions.tree, rows, format, {})
            stored = {"tree": DEFAULT_TREE, **file_map.document}
            file[maps.STORED_MAPPING] = yaml.safe_dump(stored, sort_keys=False)
            file[maps.STORED_METADATA] = yaml.safe_dump(without_paths(reader.metadata))


@contextmanager
def encoding(output: PathLike) -> Iterator[None]:
    """For a name or a type that ROOT cannot hold, uproot raises errors of every kind."""
    try:
        yield
    except (KrecoError, OSError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{output}: cannot be written as ROOT: {one_line(error)}") from error


def objection_to_replacing(path: Path) -> str | None:
    """An export holds its mapping, and nothing but the trees and branches that the mapping names."""
    with suppress(InputError), open_root(path) as file:
        if (text := file.text(maps.STORED_MAPPING)) is not None:
            own = dict(trees_of(maps.parse(maps.parse_yaml(text))))
            added = {name for name, kind in file.classes.items() if kind != "TDirectory"} - {*own, *STORED_TEXTS}
            for name in own.keys() & file.trees:
                added |= file.tree(name).branch_types().keys() - own[name]
            return f"{min(added)} was added to it after the export" if added else None
    return "it has no record that kreco-root export made it"


def complete_mapping(reader: Reader, events: Events) -> FileMap:
    keys = {key: key for key in events.columns()}
    tables, conditions = {}, {}
    for name in reader.names:
        columns = list(reader.table(name).read(slice(0, 0)))
        if "event" not in columns:
            conditions[name] = {"columns": {column: column for column in columns}}
        elif branches := {column: f"{name}_{column}" for column in columns if column not in keys}:
            tables[name] = branches
    if not tables and not conditions:
        raise InputError(f"{reader.location}: it has no column to export")
    return maps.parse({"tree": DEFAULT_TREE, **keys, "tables": tables, "conditions": conditions})


def with_runs(mapping: FileMap, events: Events) -> FileMap:
    """Event numbers are not written without their runs. These go to the branch `run`, unless the mapping has one."""
    if events.runs is None:
        if isinstance(mapping.run, str) and mapping.tables:
            raise InputError("the mapping has the key `run`, but the dataset's events have no column run")
        return mapping
    if mapping.event is None or isinstance(mapping.run, str) or any("run" in t for t in mapping.tables.values()):
        return mapping
    return maps.parse({**mapping.document, "run": "run"})


def key_branches(mapping: FileMap) -> dict[str, str]:
    """The branches for the columns `run` and `event`."""
    return {key: name for key, name in (("run", mapping.run), ("event", mapping.event)) if isinstance(name, str)}


def trees_of(mapping: FileMap) -> list[tuple[str, list[str]]]:
    """The name of each tree of an export, with those of its branches."""
    branches = list(key_branches(mapping).values())
    for name, table in mapping.tables.items():
        branches += [f"n{name}", *branch_names(table)]
    events = [(mapping.tree or DEFAULT_TREE, branches)] if mapping.tables else []
    return events + [(conditions.tree, branch_names(conditions.columns)) for conditions in mapping.conditions.values()]


def branch_names(table: TableMap) -> list[str]:
    return [name for column in table.values() if isinstance(column, Branches) for name in column.names]


def counters(mapping: FileMap) -> dict[str, str]:
    """For each jagged branch of a TTree, the one that holds its lengths."""
    return {branch: f"n{name}" for name, table in mapping.tables.items() for branch in branch_names(table)}


def check_writable(mapping: FileMap) -> None:
    for name, table in mapping.tables.items():
        if any(isinstance(column, Index) and column.level > 1 for column in table.values()):
            raise InputError(f"table {name}: lists in lists cannot be written. Give each `index` column a branch")
    trees = trees_of(mapping)
    for names in ([*STORED_TEXTS, *(name for name, _ in trees)], *(branches for _, branches in trees)):
        for name, uses in Counter(names).items():
            if uses > 1:
                raise InputError(f"two trees or branches would be named {name}. Name them apart in a mapping")


def event_entries(reader: Reader, mapping: FileMap, events: Events, chunk_rows: int) -> Iterator[dict[str, Any]]:
    tables = {name: reader.table(name) for name in mapping.tables}
    indexes = {name: table.index().along(events) for name, table in tables.items()}
    for batch in batches(np.sum([index.counts for index in indexes.values()], axis=0), chunk_rows):
        entries: dict[str, Any] = {name: events[batch].columns()[key] for key, name in key_branches(mapping).items()}
        for name, table in tables.items():
            branches = as_branches(table.read_events(indexes[name], batch), mapping.tables[name], table.location)
            entries |= to_lists(branches, indexes[name].counts[batch])
        yield entries


def as_branches(table: Table, columns: TableMap, location: str) -> Columns:
    branches = {}
    for name, column in columns.items():
        if not isinstance(column, Branches):
            continue
        with located(location):
            values = column.to_file(table[name])
            if len(column.names) == 1:
                branches[column.names[0]] = values
            elif values.shape[1:] == (len(column.names),):
                branches |= dict(zip(column.names, np.ascontiguousarray(values.T), strict=True))
            else:
                raise InputError(f"column {name} does not have {len(column.names)} entries, one for each branch")
    return branches


def write_tree(
    file: uproot.WritableDirectory,
    name: str,
    entries: Iterator[dict[str, Any]],
    format: Format,
    counter_of: dict[str, str],
) -> None:
    first = next(entries)
    types = {branch: ak.Array(values).type.content for branch, values in first.items()}
    tree = file.mktree(name, types, counter_name=counter_of.get) if format == "ttree" else file.mkrntuple(name, types)
    for chunk in chain([first], entries):
        if len(next(iter(chunk.values()))):
            tree.extend(chunk)
