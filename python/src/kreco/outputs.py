"""Putting a file in its place without loss, by the same rules as the programs (docs/outputs.md)."""

import fcntl
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import xxhash

from kreco.errors import InputError, KrecoError

Objection = Callable[[Path], str | None]
"""Says why an existing file is not the command's own earlier output, or None if it is."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KrecoError(f"{path}: cannot write: {os.strerror(error.errno) if error.errno else error}") from error


@contextmanager
def staged(path: Path, objection: Objection | None = None) -> Iterator[Path]:
    """A place to write a file, which moves to `path` only if all goes well. With no `objection`, it replaces any."""
    with writing(path):
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        prefix = hidden_name("partial", target)
        with sole_writer(target, path), TemporaryDirectory(prefix=f"{prefix}-", dir=target.parent) as folder:
            checked = change_stamp(target)
            require_room(target, path, objection)
            partial = Path(folder, target.name)
            yield partial
            if change_stamp(target) != checked:
                require_room(target, path, objection)
            publish(partial, target)


def hidden_name(purpose: str, target: Path) -> str:
    """The programs use the same names, so each sees the other's lock."""
    return f".kreco-{purpose}-{xxhash.xxh3_64_hexdigest(os.fsencode(target.name))}"


def change_stamp(path: Path) -> tuple[int, int, int] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def require_room(target: Path, shown: Path, objection: Objection | None) -> None:
    if not target.exists():
        return
    if not target.is_file():
        raise InputError(f"{shown}: this is not a plain file, so it cannot be replaced")
    if objection and target.stat().st_size > 0 and (reason := objection(target)):
        raise InputError(f"{shown}: {reason}. Choose another name, or replace it with --force (force=True in Python)")


def publish(partial: Path, target: Path) -> None:
    flush(partial)
    if target.exists():
        copy_permissions(target, partial)
    partial.replace(target)
    with suppress(OSError):  # some file systems cannot flush a folder
        flush(target.parent)


def copy_permissions(original: Path, copy: Path) -> None:
    old = original.stat()
    for owner in (-1, old.st_uid):  # only root may give a file away, and only a member may give it to a group
        with suppress(OSError):
            os.chown(copy, owner, old.st_gid)
    with suppress(OSError):  # a file system may have no permissions
        shutil.copystat(original, copy)  # with the access list
        if copy.stat().st_gid != old.st_gid:  # the group's rights would go to other people
            copy.chmod(stat.S_IMODE(old.st_mode) & ~stat.S_IRWXG | (old.st_mode & stat.S_IRWXO) << 3)
    os.utime(copy)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def sole_writer(target: Path, shown: Path) -> Iterator[None]:
    """Holds a lock on a hidden file beside the output, and removes what a killed job has left."""
    lock = target.with_name(hidden_name("lock", target))
    while True:
        # NFS locks only a file that is open for writing, but another user's file may only be readable.
        access = os.O_RDONLY if lock.exists() and not os.access(lock, os.W_OK) else os.O_RDWR
        with os.fdopen(os.open(lock, access | os.O_CREAT | os.O_NOFOLLOW, 0o666), "rb") as held:
            is_locked = take_lock(held.fileno(), shown)
            stamp = change_stamp(lock)
            if stamp is None or stamp[0] != os.fstat(held.fileno()).st_ino:
                continue  # a job that just ended has removed it, so it keeps nobody out
            for abandoned in target.parent.glob(hidden_name("partial", target) + "-*") if is_locked else ():
                shutil.rmtree(abandoned, ignore_errors=True)
            try:
                yield
            finally:
                with suppress(OSError):
                    lock.unlink()
            return


def take_lock(descriptor: int, shown: Path) -> bool:
    """False on a file system that has no locks."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError(f"{shown}: another job is writing this output. Wait for it, or choose another name") from error
    except OSError:
        return False
    return True
