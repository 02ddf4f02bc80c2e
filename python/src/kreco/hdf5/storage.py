"""Where an HDF5 file keeps its values, and why they may be out of reach."""

import errno
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import h5py

from kreco.errors import InputError
from kreco.hdf5 import STEP_ROWS


def open_file(path: Path) -> h5py.File:
    try:
        return h5py.File(path, "r")
    except OSError as error:
        if error.errno == errno.EAGAIN:
            raise InputError("it is locked by a program that has it open for writing. Close it there") from error
        raise InputError(f"cannot be read as HDF5: {error}") from error


def member(group: h5py.Group, name: str) -> h5py.Group | h5py.Dataset:
    """Follows a link, and refuses one that leads nowhere."""
    try:
        return group[name]
    except (KeyError, OSError, RuntimeError) as error:
        link = group.get(name, getlink=True)
        if isinstance(link, h5py.ExternalLink):
            raise InputError(f"{name} is a link to {link.path} in {link.filename}, which cannot be opened") from error
        raise InputError(f"{name} cannot be opened: {error}") from error


def steps(stored: h5py.Dataset) -> Iterator[slice]:
    """Its rows, in ranges that take little memory."""
    rows = max(1, STEP_ROWS // max(1, math.prod(stored.shape[1:])))
    return (slice(start, start + rows) for start in range(0, len(stored), rows))


def failure_to_read(stored: h5py.Dataset, error: OSError) -> InputError:
    settings = stored.id.get_create_plist()
    for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            return InputError(
                f"its compression, filter {code} {name.decode(errors='replace')[:40]!r}, is not installed. "
                "Use gzip, or set HDF5_PLUGIN_PATH"
            )
    return InputError(f"cannot be read: {error}")


def locate(name: str, origin: h5py.File, prefix_variable: str) -> Path | None:
    """The file that a link in `origin` names. The places and their order are those of the HDF5 library."""
    here = Path(origin.filename)
    if name == ".":
        return here
    prefixes = os.environ.get(prefix_variable, "").replace("${ORIGIN}", str(here.parent)).split(os.pathsep)
    folders = [*map(Path, filter(None, prefixes)), here.parent, Path(), here.resolve().parent]
    given = Path(name)
    places = [given, *(f / given.name for f in folders)] if given.is_absolute() else [f / given for f in folders]
    return next((place for place in places if place.is_file()), None)


def virtual_sources(stored: h5py.Dataset) -> Iterator[tuple[str, str]]:
    """The name of each source's file and dataset. `%b` in a name stands for 0, 1, ... while there are such files."""
    settings = stored.id.get_create_plist()
    for index in range(settings.get_virtual_count() if stored.is_virtual else 0):
        names = settings.get_virtual_filename(index), settings.get_virtual_dsetname(index)
        for block in range(max(len(stored), 1)):
            file, dataset = ("%".join(part.replace("%b", str(block)) for part in name.split("%%")) for name in names)
            if block > 0 and ("%b" not in names[0] or not locate(file, stored.file, "HDF5_VDS_PREFIX")):
                break
            yield file, dataset


def require_sources(stored: h5py.Dataset, depth: int = 0) -> None:
    """In place of a virtual dataset's absent source, HDF5 gives zeros and says nothing."""
    if not stored.is_virtual:
        return
    if depth > 16:
        raise InputError("it is virtual, and its sources form a loop")
    for file_name, name in dict.fromkeys(virtual_sources(stored)):
        absent = InputError(f"it is virtual, and its source, {name} in {file_name}, is absent")
        if (path := locate(file_name, stored.file, "HDF5_VDS_PREFIX")) is None:
            raise absent
        with open_file(path) as file:
            if not isinstance(source := file.get(name), h5py.Dataset):
                raise absent
            require_sources(source, depth + 1)
    if None not in stored.maxshape:  # else the sources decide its size
        settings = stored.id.get_create_plist()
        spaces = map(settings.get_virtual_vspace, range(settings.get_virtual_count()))
        if sum(space.get_select_npoints() for space in spaces) < stored.size:
            raise InputError("it is virtual, and some of its rows have no source")


def files_behind(path: Path) -> set[Path]:
    """The file, and all that it reaches through external links, virtual datasets and external storage."""
    found: set[Path] = set()
    waiting = [path]
    while waiting:
        if (current := waiting.pop()).resolve() in found:
            continue
        found.add(current.resolve())
        # Raw storage is not HDF5, and damage is for the reader to report.
        with suppress(InputError, OSError, KeyError, RuntimeError), open_file(current) as file:
            waiting += filter(None, linked_files(file))
    return found


def link_names(file: h5py.File) -> list[bytes]:
    names: list[bytes] = []
    file.id.links.visit(names.append)
    return names


def linked_files(file: h5py.File) -> Iterator[Path | None]:
    for name in link_names(file):
        link = file.get(name, getlink=True)
        if isinstance(link, h5py.ExternalLink):
            yield locate(link.filename, file, "HDF5_EXT_PREFIX")
        elif isinstance(link, h5py.HardLink) and isinstance(stored := file[name], h5py.Dataset):
            yield from (locate(source, file, "HDF5_VDS_PREFIX") for source, _ in virtual_sources(stored))
            yield from (locate(raw, file, "HDF5_EXTFILE_PREFIX") for raw, *_ in stored.external or ())
