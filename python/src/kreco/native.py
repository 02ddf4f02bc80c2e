"""Loads the compiled module, which every other one takes from here."""

import ctypes
import os
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from kreco.errors import warn


def require_processor() -> None:
    """Even to load the module takes the vector unit that it was built for."""
    ask = ctypes.CDLL(str(Path(__file__).with_name("lib_vector_unit.so"))).kreco_objection_to_processor
    ask.restype = ctypes.c_char_p
    if objection := ask():
        raise ImportError(objection.decode())


@contextmanager
def without_binding() -> Iterator[None]:
    """OpenMP would pin Python's own thread to one core, and with it every thread and process that is started later."""
    names = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY")
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


require_processor()
with without_binding():
    from kreco import _core as core

__all__ = ["backend", "core", "warn_of_other_programs"]


@cache
def backend() -> str:
    """Where this installation runs the apps: "openmp", "cuda", "hip" or "serial"."""
    with without_binding():
        return core.start()


def warn_of_other_programs() -> None:
    folder = os.environ.get("KRECO_BIN")
    if folder and Path(folder).resolve() != Path(sysconfig.get_path("scripts")).resolve():
        warn(
            f"KRECO_BIN does not choose where Python runs the apps. They run in this process, on {backend()}. To use "
            f"the back end of {folder}, install the package with Kokkos_ROOT set to its Kokkos. Then unset KRECO_BIN"
        )
