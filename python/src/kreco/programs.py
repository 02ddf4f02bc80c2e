"""Finding and calling the C++ programs."""

import os
import shutil
import subprocess
from pathlib import Path

from kreco.errors import InputError, KrecoError, warn


def find(program: str) -> str:
    """The path of a program: in the folder KRECO_BIN if that is set, else on the PATH."""
    folder = os.environ.get("KRECO_BIN") or None
    path = shutil.which(program, path=folder)
    if path is None:
        place = f"in KRECO_BIN, {folder}" if folder else "on the PATH"
        raise KrecoError(f"{program} is not {place}. Set KRECO_BIN to the programs' folder, such as build/release/bin")
    return path


def operand(path: str | os.PathLike[str]) -> str:
    """A path that no program takes for a flag."""
    text = os.fspath(path)
    return f"./{text}" if text.startswith("-") else text


def call(program: str, *arguments: str, scratch: Path | None = None) -> str:
    """Returns what a program prints, and raises its message if it fails. Messages leave out the `scratch` folder."""
    command = [find(program), *arguments]
    if program == "kreco":
        command.append("--no-mpi")  # each process of a launcher has its own files to convert
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace") as process:
        try:
            output, message = process.communicate()
        except KeyboardInterrupt:
            process.terminate()  # unlike a kill, this lets it remove its partial output
            process.communicate()
            raise

    message = message.strip()
    if scratch:
        message = message.replace(f"{scratch}{os.sep}", "")
    if process.returncode == 2:
        raise InputError(message)
    if process.returncode < 0:
        raise KrecoError(f"{program} was ended by signal {-process.returncode}. {message}".strip())
    if process.returncode > 0:
        raise KrecoError(message or f"{program} ended with status {process.returncode}")
    if message:
        warn(message)
    return output
