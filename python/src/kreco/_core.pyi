"""The compiled module, from python/module. Its calls release the GIL, take turns, and raise `kreco.errors`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

from kreco.columns import Table

_Path: TypeAlias = str | os.PathLike[str]
_Result: TypeAlias = tuple[dict[str, Table], dict[str, Any], list[str]]  # tables, metadata and warnings
_Stretches: TypeAlias = tuple[NDArray[Any], NDArray[Any] | None, NDArray[Any]]  # their events, runs and rows

def start() -> str:
    """Starts Kokkos, and names its back end."""

@final
class Arrays:
    """Tables in memory, as the C++ reads them. It refers to their arrays."""

    @staticmethod
    def of(tables: Mapping[str, Any], /) -> Arrays | None:
        """None unless this is a dict of dicts of arrays that need no conversion in Python."""

    def add_tables(self, tables: Mapping[str, Any], /) -> bool:
        """False unless they can be read as they are. Unlike `of`, it takes names that differ only in case."""

    def add_unreadable(self, table: str, fault: str, /) -> None:
        """The fault is raised if the table is wanted."""

    def add_text(self, table: str, column: str, codes: NDArray[Any] | None, /) -> None: ...
    def set_configuration(self, text: str, /) -> None: ...
    def set_origin(self, path: _Path, other_files: list[Path], locations: dict[str, str], /) -> None:
        """Has messages name the dataset from which the tables were loaded."""

@final
class Configuration:
    def __init__(self, file: _Path | None, /) -> None: ...
    def entries(self) -> list[tuple[str, str]]:
        """Each key with its value as YAML, and where it was given. A path loses its file's folder."""

    @staticmethod
    def of_entries(entries: list[tuple[str, str]], /) -> Configuration: ...
    def with_assignments(self, assignments: list[str], /) -> Configuration: ...

@final
class RunRecord:
    def report(self) -> str: ...
    def metadata(self) -> dict[str, Any]: ...
    def input_events(self) -> list[_Stretches]: ...

@final
class App:
    def __init__(
        self, name: str, config: Configuration, threads: int | None, input: _Path, conditions: _Path, output: _Path, /
    ) -> None:
        """The paths are for the metadata, and may be empty."""

    @property
    def conditions_path(self) -> str: ...
    def set_conditions(self, conditions: Arrays, /) -> None: ...
    def run(
        self, input: Arrays | _Path, output: _Path | None, force: bool, lists_events: bool, times_steps: bool, /
    ) -> tuple[dict[str, Table], list[str], RunRecord]: ...

def simulate(app: str, config: Configuration, output: _Path | None, force: bool, /) -> _Result: ...
def derive(
    app: str, config: Configuration, input: Arrays | _Path, conditions: Arrays | _Path, output: _Path, force: bool, /
) -> _Result:
    """`conditions` and `output` may be empty."""

def validate(
    app: str, truth: Arrays | _Path, result: Arrays | _Path, makes_matches: bool, output: _Path, force: bool, /
) -> tuple[dict[str, float], _Result]:
    """With an empty `output`, the matches stay in memory."""

@final
class StoredDataset:
    def __init__(self, path: _Path, /) -> None: ...
    def tables(self) -> list[str]: ...
    def columns(self, table: str, /) -> list[str]: ...
    def metadata(self) -> dict[str, Any]: ...
    def other_files(self) -> list[Path]: ...
    def location(self, table: str, /) -> str: ...
    def stretches(self, table: str, /) -> _Stretches: ...
    def close(self) -> None: ...

@final
class StoredTable:
    def __init__(self, path: _Path, name: str, /) -> None: ...
    @property
    def left_out(self) -> list[str]: ...
    def read(self, first: int, most: int, /) -> Table: ...
    def close(self) -> None: ...

@final
class DatasetWriter:
    def __init__(self, path: _Path, command: str, force: bool, /) -> None: ...
    def append(self, tables: Arrays, /) -> None: ...
    def commit(self, program_version: str, backend: str, configuration: str, /) -> list[str]: ...
    def close(self) -> None:
        """Before `commit`, this leaves no trace."""

@final
class StagedFile:
    """Locks a path, and has a hidden place in which to write the file."""

    def __init__(self, path: _Path, /) -> None: ...
    @property
    def path(self) -> Path: ...
    def publish(self) -> None: ...
    def close(self) -> None: ...

def refuse_overwrite(output: _Path, input: _Path, /) -> None: ...
