"""What kreco raises, and how its commands report that."""

import errno
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class KrecoError(Exception):
    """A failure, such as a full disk."""


class InputError(KrecoError, ValueError):
    """Bad usage, configuration or data: what a program reports with exit status 2."""


class AbsentError(InputError, KeyError):
    """A table or a column that is not there."""

    def __str__(self) -> str:
        return str(self.args[0])  # a KeyError would quote it


class KrecoWarning(UserWarning):
    """Something that the user should know about input that was accepted."""


def warn(message: str) -> None:
    """Names the user's line. Unlike `warnings.warn`, it also reports a repeat, which is about another input."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in (
        "kreco",
        "contextlib",
        "functools",
    ):
        frame = frame.f_back
    warnings.warn_explicit(
        message, KrecoWarning, frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__")
    )


def missing(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for an unknown name, with the nearest known ones, or with all of a few."""
    known = list(known)
    most = 12
    if len(known) <= most:
        return InputError(f"there is no {kind} {name!r}; there are: {', '.join(known) or 'none'}")
    nearest = get_close_matches(str(name), known, n=5, cutoff=0)
    return InputError(f"there is no {kind} {name!r}; the nearest are: {', '.join(nearest)}")


def require_positive(name: str, value: int) -> None:
    if value < 1:
        raise InputError(f"{name} must be at least 1, not {value}")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Puts the place before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from error.__cause__


def show(text: str) -> None:
    """Prints a command's result. If it cannot be printed, the command has failed."""
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        print(text, flush=True)
    except OSError as error:
        sys.stdout = None  # or Python would try the unwritten text again as it exits, and report that too
        raise KrecoError(f"cannot print the result: {error.strerror}") from error


def exit_status(program: str, body: Callable[[], object]) -> int:
    """Runs a command, with the messages and exit statuses of the C++ programs."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial output is removed
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"{program}: {message}", file=sys.stderr)
            body()
    except Exception as error:
        kind = "" if isinstance(error, KrecoError | OSError) else f"{type(error).__name__}: "
        print(f"{program}: {kind}{error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print(f"{program}: interrupted", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0
