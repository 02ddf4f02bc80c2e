"""The subcommands of `kreco` that make and judge an app's data, run in this process."""

import math
from collections.abc import Iterable

from kreco.datasets import Dataset, Source, delivered
from kreco.errors import warn
from kreco.libraries import Library, check_library
from kreco.native import backend, core
from kreco.reader import PathLike
from kreco.settings import Settings, configuration
from kreco.sources import as_input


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
    """Does what `kreco simulate` does, and returns an app's input with its conditions and the truth."""
    check_library(library)
    backend()  # a simulator may run its app, for a calibration
    flags = {name: value for name, value in (("events", events), ("seed", seed)) if value is not None}
    keys = configuration(config, settings, {"simulation": flags})
    made, metadata, warnings = core.simulate(app, keys, output, bool(force))
    for warning in warnings:
        warn(warning)
    return delivered(output or made, tables, library, metadata=metadata)


def derive(
    app: str,
    input: Source,
    config: PathLike | Settings | None = None,
    *,
    conditions: Source | None = None,
    settings: Settings | None = None,
    output: PathLike | None = None,
    force: bool = False,
    library: Library = "np",
) -> Dataset:
    """Does what `kreco derive` does, and returns the conditions that it has learnt from the input."""
    check_library(library)
    sources = as_input(input)[0], "" if conditions is None else as_input(conditions)[0]
    made, metadata, warnings = core.derive(app, configuration(config, settings), *sources, output or "", bool(force))
    for warning in warnings:
        warn(warning)
    return delivered(output or made, None, library, metadata=metadata)


def validate(
    app: str, truth: Source, result: Source, *, output: PathLike | None = None, force: bool = False
) -> dict[str, float | None]:
    """Does what `kreco validate` does, and returns its figures. One is None where there was nothing to measure.

    `output` stores the tables that `matches` returns.
    """
    figures, (_, _, warnings) = core.validate(app, *judged(truth, result), bool(output), output or "", bool(force))
    for warning in warnings:
        warn(warning)
    return {name: value if math.isfinite(value) else None for name, value in figures.items()}


def matches(app: str, truth: Source, result: Source, *, library: Library = "np") -> Dataset:
    """The tables of `kreco validate --output`, with a row for each true and each found object."""
    check_library(library)
    _, (tables, metadata, _) = core.validate(app, *judged(truth, result), True, "", False)
    return delivered(tables, None, library, metadata=metadata)


def judged(truth: Source, result: Source) -> tuple[core.Arrays | PathLike, core.Arrays | PathLike]:
    found = as_input(result)[0]
    if isinstance(found, core.Arrays) and isinstance(result, Dataset) and result.metadata.get("configuration"):
        found.set_configuration(str(result.metadata["configuration"]))  # it tells which apps took part in a chain
    return as_input(truth)[0], found
