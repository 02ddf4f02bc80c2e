"""Writing datasets and other files through the programs' own output layer, and so by its rules (docs/outputs.md)."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from kreco.columns import Table, as_name
from kreco.errors import InputError, KrecoError, warn
from kreco.libraries import to_native
from kreco.metadata import without_paths
from kreco.native import core
from kreco.reader import PathLike

Objection = Callable[[Path], str | None]
"""Says why an existing file is not the command's own earlier output, or None if it is."""


class Writer:
    def __init__(self, native: core.DatasetWriter) -> None:
        self.metadata: Mapping[str, Any] = {}
        self._native = native

    def append(self, name: str, table: Table) -> None:
        """Later rows of a table must have the columns and the types of the first."""
        self._native.append(to_native({as_name(name): table}))


@contextmanager
def open_writer(path: PathLike, maker: str, *, force: bool = False) -> Iterator[Writer]:
    """The dataset appears when the block ends, unless it fails. A `maker` may replace its own output."""
    with closing(core.DatasetWriter(Path(path), maker, bool(force))) as native:
        yield (writer := Writer(native))
        metadata = without_paths(writer.metadata)
        texts = (str(metadata.get(key, "")) for key in ("program_version", "backend", "configuration"))
        for warning in native.commit(*texts):
            warn(warning)


def refuse_overwrite(output: PathLike, sources: Iterable[object]) -> None:
    """Also guards the files that a source links to. Sources that are not paths are passed over."""
    for source in sources:
        if isinstance(source, str | os.PathLike):
            core.refuse_overwrite(output, source)


@contextmanager
def staged(path: Path, objection: Objection | None = None) -> Iterator[Path]:
    """A place to write a file, which moves to `path` only if all goes well. With no `objection`, it replaces any."""
    try:
        with closing(core.StagedFile(path)) as staging:
            checked = change_stamp(path)
            require_room(path, objection)
            draft = staging.path.with_name(f"draft{path.suffix}")  # a library may choose the format by the suffix
            yield draft
            if change_stamp(path) != checked:
                require_room(path, objection)
            draft.rename(staging.path)
            staging.publish()
    except OSError as error:
        raise KrecoError(f"{path}: cannot write: {os.strerror(error.errno) if error.errno else error}") from error


def change_stamp(path: Path) -> tuple[int, int, int] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def require_room(path: Path, objection: Objection | None) -> None:
    if objection and path.exists() and path.stat().st_size > 0 and (reason := objection(path)):
        raise InputError(f"{path}: {reason}. Choose another name, or replace it with --force (force=True in Python)")
