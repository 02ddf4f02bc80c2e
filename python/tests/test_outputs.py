"""Nothing of the user's is destroyed or leaked."""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import pytest
import uproot

import kreco
from kreco.outputs import open_writer
from kreco.root import command, from_root, to_root

TRACKS = {"tracks": {"event": [1] * 3, "track": [0, 1, 2], "z0": [0.5] * 3, "z0_error": [0.003] * 3, "pt": [1, 2, 5]}}

MAKERS = {
    "write": lambda path, **flags: kreco.write(path, TRACKS, **flags),
    "import": lambda path, **flags: from_root("source.root", path, **flags),
    "run": lambda path, **flags: kreco.run("vertices", TRACKS, output=path, tables=[], **flags),
    "simulate": lambda path, **flags: kreco.simulate("vertices", events=1, output=path, tables=[], **flags),
    "export": lambda path, **flags: to_root("source.h5", path, **flags),
}


@pytest.fixture(autouse=True)
def sources(in_empty_folder):
    kreco.write("source.h5", TRACKS)
    to_root("source.h5", "source.root")


def contents(path):
    return {file: file.read_bytes() for file in [Path(path), *Path(path).glob("*")] if file.is_file()}


def assert_replaced_only_with_force(make, path):
    before = contents(path)
    with pytest.raises(kreco.InputError, match="--force"):
        make(path)
    assert contents(path) == before
    make(path, force=True)
    assert contents(path) != before


@pytest.mark.parametrize("maker", MAKERS)
def test_a_command_replaces_its_own_output_and_keeps_it_private(maker):
    Path("out.h5").touch()
    MAKERS[maker]("out.h5")
    Path("out.h5").chmod(0o600)
    MAKERS[maker]("out.h5")
    assert Path("out.h5").stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in Path().iterdir()) == ["out.h5", "source.h5", "source.root"]


@pytest.mark.parametrize("maker", MAKERS)
def test_a_foreign_file_needs_force(maker):
    with h5py.File("thesis.h5", "w") as file:
        file["results/x"] = [1]
    Path("notes.h5").write_text("not HDF5")
    for path in ("thesis.h5", "notes.h5"):
        assert_replaced_only_with_force(MAKERS[maker], path)


@pytest.mark.filterwarnings("ignore::kreco.KrecoWarning")  # a folder keeps the tables of the other commands
@pytest.mark.parametrize("path", ["out.h5", "out"])
def test_the_output_of_another_command_needs_force(path):
    subprocess.run(["kreco", "convert", "source.h5", path], check=True)
    for maker in ("write", "import", "simulate", "write"):
        assert_replaced_only_with_force(MAKERS[maker], path)
        MAKERS[maker](path)


def test_a_copy_is_not_taken_for_the_output_of_the_app():
    kreco.write("kept.h5", kreco.run("vertices", TRACKS))
    assert_replaced_only_with_force(MAKERS["run"], "kept.h5")


def test_what_was_added_to_an_export_needs_force():
    with uproot.update("source.root") as file:
        file["note"] = "mine"
    assert_replaced_only_with_force(MAKERS["export"], "source.root")


def test_a_branch_that_was_added_to_an_export_needs_force():
    with uproot.open("source.root") as file:
        mapping = str(file["kreco_mapping"])
    with uproot.recreate("source.root") as file:
        file["kreco_mapping"] = mapping
        file.mktree("Events", {"event": "u8", "weight": "f4"})
    assert_replaced_only_with_force(MAKERS["export"], "source.root")


@pytest.mark.parametrize("maker", ["write", "import"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda file: file.create_dataset("mine/x", data=[1]),
        lambda file: file["tracks/z0"].__setitem__(1, 0.25),
        lambda file: file["tracks/z0"].attrs.create("unit", "cm"),
        lambda file: file.attrs.create("note", "mine"),
    ],
)
def test_an_output_that_was_edited_needs_force(maker, edit):
    MAKERS[maker]("out.h5")
    with h5py.File("out.h5", "a") as file:
        edit(file)
    assert_replaced_only_with_force(MAKERS[maker], "out.h5")


def test_what_a_killed_job_left_is_removed():
    script = "import os, kreco.outputs\nwith kreco.outputs.open_writer('out.h5', 'test'): os._exit(0)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(list(Path().glob(".kreco-*"))) == 2
    kreco.write("out.h5", TRACKS)
    assert not list(Path().glob(".kreco-*"))


def test_the_flag_of_the_command():
    for action, source, path in (("import", "source.root", "in_the_way.h5"), ("export", "source.h5", "mine.root")):
        Path(path).write_text("mine")
        assert command.main([action, source, "--output", path]) == 2
        assert command.main([action, source, "--output", path, "--force"]) == 0


def test_not_even_force_overwrites_an_input():
    with h5py.File("link.h5", "w") as file:
        file["tracks"] = h5py.ExternalLink("source.h5", "tracks")
    layout = h5py.VirtualLayout((3,), "f8")
    layout[:] = h5py.VirtualSource("link.h5", "tracks/z0", (3,))
    with h5py.File("virtual.h5", "w") as file:
        file.create_virtual_dataset("t/z0", layout)
    kreco.write("folder", TRACKS)
    os.link("source.h5", "same.h5")
    cases = [(name, "source.h5") for name in ("./source.h5", "same.h5", "link.h5", "virtual.h5")]
    for dataset, output in [*cases, ("folder", "folder/tracks.csv")]:
        with pytest.raises(kreco.InputError, match="would overwrite the input"):
            to_root(dataset, output, force=True)


@pytest.mark.parametrize("maker", ["write", "run"])
def test_a_second_writer_is_refused(maker):
    with open_writer("out.h5", "kreco.write"), pytest.raises(kreco.KrecoError, match="another job"):
        MAKERS[maker]("out.h5", force=True)


def test_a_file_that_comes_during_the_work_stays():
    with pytest.raises(kreco.InputError, match="--force"), open_writer("out.h5", "kreco.write"):
        Path("out.h5").write_text("mine")
    assert Path("out.h5").read_text() == "mine"


def test_outputs_hold_no_absolute_path():
    here = Path.cwd()
    with h5py.File("source.h5", "a") as file:
        file.attrs["configuration"] = f"input: [{here}/a.h5]\noutput: {here}/b.h5\nvertices: {{pt_min: 1e-1}}\n"
    kreco.write(here / "copy.h5", kreco.read(here / "source.h5"))
    to_root(here / "source.h5", here / "copy.root")
    from_root(here / "copy.root", here / "back.h5")
    for path in ("copy.h5", "copy.root", "back.h5"):
        assert here.name.encode() not in Path(path).read_bytes()
    expected = 'input: ["a.h5"]\noutput: "b.h5"\nvertices: {pt_min: 1e-1}\n'
    assert kreco.read("back.h5").metadata["configuration"] == expected


def test_a_name_stays_text_in_a_spreadsheet():
    kreco.write("folder", {"t": {"=1+1": [0]}})
    assert Path("folder/t.csv").read_text() == "'=1+1\n0\n"


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_result_that_cannot_be_printed_is_a_failure(redirection):
    program = Path(sys.executable).with_name("kreco-root")
    outcome = subprocess.run(["sh", "-c", f'"$0" list source.root {redirection}', program], capture_output=True)
    assert outcome.returncode == 1
    assert outcome.stderr.startswith(b"kreco-root: cannot print the result")
    assert outcome.stderr.count(b"\n") == 1
