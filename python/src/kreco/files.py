"""Opening datasets in either format. CSV goes through `kreco convert`, so it is read exactly as the apps read it."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from kreco import programs
from kreco.errors import InputError, located, warn
from kreco.hdf5 import provenance, storage
from kreco.hdf5.reader import Reader
from kreco.hdf5.writer import Writer, new_file
from kreco.outputs import staged, writing

PathLike = str | os.PathLike[str]


def is_hdf5(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".h5", ".hdf5")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="kreco-") as folder:
        yield Path(folder)


def files_of(path: PathLike) -> list[Path]:
    """The file itself, or those that make up a CSV dataset."""
    if not Path(path).is_dir():
        return [Path(path)]
    return [file for file in Path(path).iterdir() if file.suffix.lower() == ".csv" or file.name == "metadata.yaml"]


def refuse_overwrite(output: PathLike, sources: Iterable[object]) -> None:
    """Also guards the files that an HDF5 source links to. Sources that are not paths are passed over."""
    replaced = [file for file in files_of(output) if file.exists()]
    for source in sources:
        if replaced and isinstance(source, str | os.PathLike):
            read = storage.files_behind(Path(source)) if is_hdf5(source) else files_of(source)
            if any(file.exists() and any(map(file.samefile, replaced)) for file in read):
                raise InputError(f"{output}: the output would overwrite an input. Choose another name")


def convert_numbers(csv: PathLike, folder: Path, *, quiet: bool) -> Path:
    """Leaves out each column that has no number in its first row, much as an app ignores columns it does not know."""
    hdf5, report = folder / "converted.h5", folder / "error.json"
    drops: list[str] = []
    while True:
        try:
            programs.call("kreco", "convert", programs.operand(csv), str(hdf5), f"--error-report={report}", *drops)
            return hdf5
        except InputError:
            fault = json.loads(report.read_text(errors="replace")) if report.exists() else {}
            column = fault.get("column", "")
            if fault.get("row") != 0 or column.lower() in ("event", "run") or f"--drop={column}" in drops:
                raise
            if not quiet:
                warn(
                    f"{fault['location']}: column {column} starts with no number, so columns of that name are left out"
                )
            drops.append(f"--drop={column}")


@contextmanager
def open_reader(path: PathLike, *, quiet: bool = False) -> Iterator[Reader]:
    """`quiet` is for a caller that wants only the events, and so does not miss a column of text."""
    if not Path(path).exists():
        raise InputError(f"{path}: no such file or folder")
    with ExitStack() as stack:
        stored = Path(path)
        if not is_hdf5(path):
            stored = convert_numbers(path, stack.enter_context(scratch_folder()), quiet=quiet)
        with located(path):
            file = stack.enter_context(storage.open_file(stored))
        yield Reader(file, os.fspath(path), is_one_table=Path(path).is_file() and not is_hdf5(path))


@contextmanager
def open_writer(path: PathLike, maker: str, *, force: bool = False) -> Iterator[Writer]:
    """The dataset appears when the block ends, unless it fails. A `maker` may replace its own output."""
    if is_hdf5(path):
        objection = None if force else partial(provenance.objection_to_replacing, maker)
        with staged(Path(path), objection) as hidden, new_file(hidden, maker) as writer:
            yield writer
        return
    programs.find("kreco")  # before any work is spent
    with scratch_folder() as folder:
        with scratch_writer(folder / "tables.h5") as writer:
            yield writer
        flags = [f"--made-by={maker}", *(["--force"] if force else [])]
        programs.call("kreco", "convert", str(folder / "tables.h5"), programs.operand(path), *flags, scratch=folder)


@contextmanager
def scratch_writer(path: Path) -> Iterator[Writer]:
    """For a file in a scratch folder, which need not be flushed."""
    with writing(path), new_file(path, None) as writer:
        yield writer
