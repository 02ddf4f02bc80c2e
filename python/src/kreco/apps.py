"""The programs as functions."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from kreco import programs
from kreco.datasets import Checked, Dataset, Source, numbers_of, read_whole
from kreco.errors import InputError
from kreco.files import PathLike, is_hdf5, open_reader, scratch_folder, scratch_writer
from kreco.libraries import Library, check_library, label_codes
from kreco.lineup import Lineup

Settings = Mapping[str, Any]
"""Keys of a configuration, nested as in YAML or dotted as in `--set`."""


def run(
    app: str,
    input: Source,
    config: PathLike | Settings | None = None,
    *,
    conditions: Source | None = None,
    settings: Settings | None = None,
    threads: int | None = None,
    output: PathLike | None = None,
    force: bool = False,
    tables: Iterable[str] | None = None,
    library: Library = "np",
) -> Dataset:
    """Runs `kreco-<app>`, and returns its tables and its report. Its message is raised if it fails.

    `settings` override `config`. `output` keeps the result on disk, and `tables` names those to load: [] for none.
    Only with `force` does the output replace anything but an earlier one of this app.
    """
    check_library(library)
    with scratch_folder() as folder:
        result, report = output or folder / "output.h5", folder / "report.json"
        source, lineup = on_disk(input, folder / "input.h5")
        arguments = [*configuration(config, settings), "--input", source, *output_flags(result, force)]
        if conditions is not None:
            arguments += ["--conditions", on_disk(conditions, folder / "conditions.h5")[0]]
        if threads is not None:
            arguments += [f"--kokkos-num-threads={threads}"]
        programs.call(f"kreco-{app}", *arguments, "--report", str(report), scratch=folder)
        # To list the events of a CSV dataset is to convert all of it, so that is done only where it shows.
        if lineup is None and not wants_none(tables) and (library == "ak" or is_hdf5(source)):
            lineup = stored_lineup(source)
        dataset = load(result, tables, library, lineup)
        dataset.report = json.loads(report.read_text())
        return dataset


def simulate(
    app: str,
    config: PathLike | Settings | None = None,
    *,
    events: int | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    output: PathLike | None = None,
    force: bool = False,
    tables: Iterable[str] | None = None,
    library: Library = "np",
) -> Dataset:
    """Runs `kreco simulate`, and returns an app's input with its conditions and the truth."""
    check_library(library)
    with scratch_folder() as folder:
        result = output or folder / "output.h5"
        flags = [f"--{name}={value}" for name, value in (("events", events), ("seed", seed)) if value is not None]
        flags += output_flags(result, force)
        programs.call("kreco", "simulate", app, *configuration(config, settings), *flags, scratch=folder)
        return load(result, tables, library, None)


def validate(app: str, truth: Source, result: Source) -> dict[str, float | None]:
    """Runs `kreco validate`, and returns its figures. One is None where there was nothing to measure."""
    with scratch_folder() as folder:
        report = folder / "report.json"
        paths = on_disk(truth, folder / "truth.h5")[0], on_disk(result, folder / "result.h5")[0]
        programs.call("kreco", "validate", app, *paths, "--report", str(report), scratch=folder)
        return dict(json.loads(report.read_text()))


def on_disk(source: Source, spare: Path) -> tuple[str, Lineup | None]:
    """A path for a program, and the events of tables that were in memory."""
    if isinstance(source, str | os.PathLike):
        return programs.operand(source), None
    checked = Checked.of(numbers_of(source))
    with scratch_writer(spare) as writer:
        checked.write(writer)
        # An app must see the labels, as in a file: one may tell collisions apart, or stand where it needs numbers.
        for name, table in source.items():
            writer.add_texts(name, label_codes(table))
    return str(spare), checked.lineup


def output_flags(path: PathLike, force: bool) -> list[str]:
    return ["--output", programs.operand(path), *(["--force"] if force else [])]


def stored_lineup(path: PathLike) -> Lineup:
    with open_reader(path, quiet=True) as reader:
        return reader.lineup()


def wants_none(tables: Iterable[str] | None) -> bool:
    return tables in ([], ())


def load(path: PathLike, tables: Iterable[str] | None, library: Library, of_input: Lineup | None) -> Dataset:
    if wants_none(tables):  # even to open a CSV folder would convert all of it
        return Dataset()
    with open_reader(path) as reader:
        lineup = None if of_input is None else Lineup.joint([of_input, reader.lineup()])
        return read_whole(reader, tables, library, lineup)


def configuration(config: PathLike | Settings | None, settings: Settings | None) -> list[str]:
    file = [programs.operand(config)] if isinstance(config, str | os.PathLike) else []
    values = dict(dotted(config) if isinstance(config, Mapping) else ()) | dict(dotted(settings or {}))
    return file + [f"--set={key}={as_yaml(key, value)}" for key, value in values.items()]


def dotted(settings: Settings, parent: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{parent}{key}.")
        else:
            yield f"{parent}{key}", value


def as_yaml(key: str, value: Any) -> str:
    def plain(item: Any) -> Any:
        if isinstance(item, list | tuple | range):
            return [plain(entry) for entry in item]
        return item.tolist() if isinstance(item, np.ndarray | np.generic) else item

    try:
        text = yaml.safe_dump([plain(value)], default_flow_style=True, width=float("inf"))
    except yaml.YAMLError as error:
        raise InputError(f"{key}: a value is a number, a word or a list, not {type(value).__name__}") from error
    return text.strip()[1:-1]  # on its own, a scalar would be followed by an end-of-document mark
