"""The apps, run in this process."""

import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from kreco.datasets import Dataset, Origin, Source, delivered
from kreco.errors import InputError, KrecoError, warn
from kreco.libraries import Library, check_library
from kreco.native import backend, core, warn_of_other_programs
from kreco.reader import PathLike, is_hdf5
from kreco.settings import Settings, assignments, configuration
from kreco.sources import Conditions, as_input

MOST_THREADS = 512


class App:
    """An app or a chain that is set up once, and then runs on any number of inputs.

    `settings` override `config`. `conditions` are loaded now. Without any, each input must bring its own.
    """

    def __init__(
        self,
        app: str,
        config: PathLike | Settings | None = None,
        *,
        conditions: Source | None = None,
        settings: Settings | None = None,
        threads: int | None = None,
    ) -> None:
        warn_of_other_programs()
        self.name = app
        self._threads = threads
        self._start(configuration(config, settings), None if conditions is None else Conditions.of(conditions))

    def _start(self, config: core.Configuration, conditions: Conditions | None) -> None:
        """Without `conditions`, it loads any that the configuration names."""
        source = None if conditions is None else conditions.path or conditions.tables
        self._native = native_app(self.name, config, self._threads, conditions=source)
        if conditions is None and (path := self._native.conditions_path):
            conditions = Conditions.of(path)
        if conditions:
            self._native.set_conditions(conditions.arrays())
        self._configuration, self._conditions = config, conditions

    def run(self, tables: Source, library: Library = "np") -> Dataset:
        """Returns the tables that the app makes, with its report. They are the caller's, and outlive the app."""
        check_library(library)
        return run_native(self.name, self._native, tables, library)

    def with_settings(self, settings: Settings | None = None, **sections: Any) -> "App":
        """A variant with some keys overridden. It shares the conditions, unless it has the key `conditions`."""
        changes = assignments(settings, sections)
        kept = None if any(change.startswith("conditions=") for change in changes) else self._conditions
        variant = object.__new__(App)
        vars(variant).update(vars(self))
        variant._start(self._configuration.with_assignments(changes), kept)
        return variant

    def __getstate__(self) -> dict[str, Any]:
        """The keys and the tables as they were loaded, since their files may have changed."""
        return vars(self) | {"_native": None, "_configuration": self._configuration.entries()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start(core.Configuration.of_entries(state["_configuration"]), state["_conditions"])

    def __repr__(self) -> str:
        return f"<kreco.App {self.name} on {backend()}>"


def native_app(
    app: str,
    config: core.Configuration,
    threads: int | None,
    *,
    input: Source | None = None,
    conditions: Source | None = None,
    output: PathLike | None = None,
) -> core.App:
    def recorded(source: Source | None) -> PathLike:
        return "" if source is None else source if isinstance(source, str | os.PathLike) else "(memory)"

    if threads is not None and not (isinstance(threads, Integral) and 1 <= threads <= MOST_THREADS):
        raise InputError(f"threads must be a whole number from 1 to {MOST_THREADS}, not {threads!r}")
    backend()
    try:
        return core.App(app, config, threads and int(threads), recorded(input), recorded(conditions), recorded(output))
    except KrecoError as error:
        raise type(error)(f"kreco-{app}: {error}") from None


def run_native(
    app: str,
    native: core.App,
    input: Source,
    library: Library,
    tables: Iterable[str] | None = None,
    output: PathLike | None = None,
    force: bool = False,
    times_steps: bool = False,
) -> Dataset:
    source, known_events = as_input(input, is_stored=output is not None)
    # To list the events of a CSV dataset is to read all of it, so that is done only where it shows.
    lists_events = isinstance(source, core.Arrays) or (tables not in ([], ()) and (library == "ak" or is_hdf5(source)))
    try:
        made, warnings, record = native.run(source, output, bool(force), lists_events, times_steps)
    except KrecoError as error:
        raise type(error)(f"kreco-{app}: {error}") from None
    for warning in warnings:
        warn(f"kreco-{app}: warning: {warning}")
    return delivered(output or made, tables, library, origin=Origin(record, known_events))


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
    """Does what `kreco-<app>` does, and returns its tables and its report. For many calls, `App` is quicker.

    `settings` override `config`. `output` keeps the result on disk, and `tables` names those to load: [] for none.
    Only with `force` does the output replace anything but an earlier one of this app.
    """
    check_library(library)
    warn_of_other_programs()
    native = native_app(
        app, configuration(config, settings), threads, input=input, conditions=conditions, output=output
    )
    if conditions is not None and not isinstance(conditions, str | os.PathLike):
        native.set_conditions(Conditions.of(conditions).arrays())
    return run_native(app, native, input, library, tables, output or None, force, times_steps=True)
