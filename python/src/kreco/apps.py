"""The apps, run in this process."""

import copy
import os
from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import Any

from kreco.datasets import Dataset, Origin, Source, delivered
from kreco.errors import InputError, KrecoError, warn
from kreco.libraries import Library, check_library
from kreco.native import backend, core, warn_of_other_programs
from kreco.reader import PathLike, is_hdf5
from kreco.settings import Settings, assignments, configuration, dotted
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
        self._config = copy.deepcopy(config)
        self._settings = [copy.deepcopy(settings)]
        self._has_own_conditions = conditions is not None
        self._conditions = None if conditions is None else Conditions.of(conditions)
        self._start(configuration(config, settings))

    def _start(self, config: core.Configuration) -> None:
        self._configuration = config
        given = self._conditions.source if self._conditions and self._has_own_conditions else None
        self._native = native_app(self.name, config, self._threads, conditions=given)
        path = self._native.conditions_path
        if given is None and path != (self._conditions.source if self._conditions else ""):
            self._conditions = Conditions.of(path) if path else None
        if self._conditions and self._conditions.arrays:
            self._native.set_conditions(self._conditions.arrays)

    def run(self, tables: Source, library: Library = "np") -> Dataset:
        """Returns the tables that the app makes, with its report. They are the caller's, and outlive the app."""
        check_library(library)
        return run_native(self.name, self._native, tables, library)

    def with_settings(self, settings: Settings | None = None, **sections: Any) -> "App":
        """A variant with some keys overridden, which shares the conditions. This app stays as it is."""
        variant = object.__new__(App)
        vars(variant).update(vars(self), _settings=[*self._settings, copy.deepcopy(settings), copy.deepcopy(sections)])
        variant._start(self._configuration.with_assignments(assignments(settings, sections)))
        return variant

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process sets it up anew."""
        conditions = self._conditions.source if self._conditions and self._has_own_conditions else None
        settings = dict(pair for layer in self._settings for pair in dotted(layer or {}))
        return partial(App, conditions=conditions, settings=settings, threads=self._threads), (self.name, self._config)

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
        made, warnings, record = native.run(source, output, force, lists_events, times_steps)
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
        arrays = Conditions.of(conditions).arrays
        assert arrays is not None
        native.set_conditions(arrays)
    return run_native(app, native, input, library, tables, output or None, force, times_steps=True)
