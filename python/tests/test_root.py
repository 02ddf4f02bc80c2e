import resource
import struct
import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import kreco
from kreco.root import command, from_root, to_root, trees, units

EVENTS = {
    "number": [11, 5, 7],
    "rho": [0.5, 1.5, 2.5],
    "dz": [[10.0, 20.0], [], [-30.0]],
    "pt": [[500, 1500], [], [2000]],
    "flat_adc": [[1, 2, 3, 4], [], [5, 6]],
}
TRACKS = {"track": {"index": 1}, "z0": {"branch": "dz", "unit": "mm"}, "pt": {"branch": "pt", "unit": "MeV"}}


@pytest.fixture(params=["ttree", "rntuple"])
def form(request):
    return request.param


def make_file(branches, form="ttree", path="in.root"):
    arrays = {name: ak.Array(values) for name, values in branches.items()}
    with uproot.recreate(path) as file:
        make = file.mktree if form == "ttree" else file.mkrntuple
        make("Events", {name: array.type.content for name, array in arrays.items()}).extend(arrays)


def imported(columns, files="in.root", chunk_entries=None, **top):
    from_root(files, "out.h5", {"tables": {"t": columns}, **top}, chunk_entries=chunk_entries)
    return {name: column.tolist() for name, column in kreco.read("out.h5")["t"].items()}


@pytest.mark.parametrize("chunk_entries", [None, 1, 2])
def test_branches_become_columns_in_our_units(form, chunk_entries):
    make_file(EVENTS, form)
    columns = TRACKS | {
        "rho": {"branch": "rho", "scale": -2},
        "adc": {"branch": "flat_adc", "width": 2},
        "pair": {"branch": ["dz", "pt"], "unit": ["m", "GeV"]},
        "quality": {"value": 1},
        "entry": {"index": 0},
    }
    assert imported(columns, chunk_entries=chunk_entries, event="number") == {
        "event": [11, 11, 7],
        "track": [0, 1, 0],
        "z0": [1, 2, -3],
        "pt": [0.5, 1.5, 2],
        "rho": [-1, -1, -5],
        "adc": [[1, 2], [3, 4], [5, 6]],
        "pair": [[1000, 500], [2000, 1500], [-3000, 2000]],
        "quality": [1, 1, 1],
        "entry": [0, 0, 2],
    }


def test_lists_in_lists_are_rows_or_arrays():
    make_file({"links": [[[7, 8], [9]], [], [[], [4]]], "pairs": [[[1, 2], [3, 4]], [], [[5, 6], [7, 8]]]}, "rntuple")
    links = imported({"track": {"index": 1}, "order": {"index": 2}, "hit": "links"})
    assert links == {"event": [0, 0, 0, 2], "track": [0, 0, 1, 1], "order": [0, 1, 0, 0], "hit": [7, 8, 9, 4]}
    assert imported({"adc": {"branch": "pairs", "width": 2}})["adc"] == [[1, 2], [3, 4], [5, 6], [7, 8]]


def test_entries_are_numbered_across_files():
    make_file(EVENTS, "ttree", "a:1.root")
    make_file(EVENTS, "rntuple", "b.root")
    assert imported(TRACKS, ["a:1.root", "b.root"])["event"] == [0, 0, 2, 3, 3, 5]
    with pytest.raises(kreco.InputError, match="gives event 11 in two files"):
        imported(TRACKS, ["a:1.root", "b.root"], event="number")


def test_a_tree_with_an_entry_for_each_row():
    make_file({"number": [4, 4, 9], "z": [1, 2, 3]})
    assert imported({"z": "z"}, chunk_entries=1, event="number") == {"event": [4, 4, 9], "z": [1, 2, 3]}
    assert kreco.read("out.h5")["events"]["event"].tolist() == [4, 9]


@pytest.mark.parametrize("files", [["a.root", "b.root"], ["both.root"]])
def test_a_run_keeps_events_with_one_number_apart(files):
    make_file({"fill": [8, 8], "number": [0, 0], "z": [1, 2]}, path="a.root")
    make_file({"fill": [9], "number": [0], "z": [3]}, path="b.root")
    make_file({"fill": [8, 8, 9], "number": [0, 0, 0], "z": [1, 2, 3]}, path="both.root")
    for columns, top in (({"z": "z"}, {"run": "fill"}), ({"z": "z", "run": "fill"}, {})):
        assert imported(columns, files, event="number", **top) == {"run": [8, 8, 9], "event": [0, 0, 0], "z": [1, 2, 3]}
        assert kreco.read("out.h5", library="ak")["t"].z.to_list() == [[1, 2], [3]]


def test_flat_files_whose_numbers_start_again_are_not_merged():
    make_file({"number": [0, 0], "z": [1, 2]})
    with pytest.raises(kreco.InputError, match=r"gives event 0 in two files.*index: file"):
        imported({"z": "z"}, ["in.root"] * 2, event="number")
    assert imported({"z": "z"}, ["in.root"] * 2, event="number", run={"index": "file"})["run"] == [0, 0, 1, 1]
    assert imported({"z": "z"}, event="number", run={"value": 7})["run"] == [7, 7]


def test_event_numbers_in_lists_of_one(form):
    make_file({"fill": [[3], [3]], "number": [[41], [57]], "dz": [[1, 2], [3]]}, form)
    assert imported({"z": "dz"}, event="number", run="fill") == {"run": [3] * 3, "event": [41, 41, 57], "z": [1, 2, 3]}


@pytest.mark.parametrize("key", ["event", "run"])
def test_numbers_that_may_have_lost_digits_are_refused(form, key):
    make_file({"single": np.float32([2**24 + 2]), "double": np.float64([2**24 + 1]), "z": [1]}, form)
    assert imported({"z": "z"}, **{key: "double"})[key] == [2**24 + 1]
    with pytest.raises(kreco.InputError, match="branch single: 16777218 may have lost digits"):
        imported({"z": "z"}, **{key: "single"})


@pytest.mark.parametrize(
    "interpretation", [uproot.AsDtype(">f4", "f8"), uproot.AsDouble32(0, 2**32, 32)], ids=["Double32_t", "packed"]
)
def test_a_double_that_is_stored_in_32_bits_may_have_lost_digits(interpretation, monkeypatch):
    make_file({"number": np.float32([2**25])})
    monkeypatch.setattr(uproot.TBranch, "interpretation", interpretation)  # uproot cannot write these types
    with pytest.raises(kreco.InputError, match="may have lost digits"):
        imported({"z": "number"}, event="number")


def test_a_tree_that_counts_its_entries_in_a_double():
    """As Geant4's do. The file's own description of a TTree is changed to say so."""
    with uproot.recreate("in.root", compression=None) as file:
        file.mktree("Events", {"e": "f4"}).extend({"e": np.arange(37, dtype="f4")})
    with uproot.open("in.root") as file:
        tree, descriptions = file.key("Events").data_cursor.index, file.file.fSeekInfo
    data = bytearray(Path("in.root").read_bytes())
    unknown_version, double_code = 77, 8
    description = data.index(b"\x05TTree\x00", descriptions)
    comment = data.index(b"\x08fEntries", description) + 9
    struct.pack_into(">H", data, tree + 4, unknown_version)
    struct.pack_into(">i", data, description + 11, unknown_version)
    struct.pack_into(">i", data, comment + 1 + data[comment], double_code)
    struct.pack_into("8s", data, data.index(b"Long64_t", comment), b"Double_t")
    struct.pack_into(">d", data, data.index(struct.pack(">q", 37), tree), 37)
    Path("in.root").write_bytes(data)
    assert imported({"e": "e"}, chunk_entries=10)["e"] == list(range(37))


def test_an_ambiguous_branch_is_refused():
    make_file({"truth": [{"z0": 1, "pt": 2}], "fitted": [{"z0": 3, "pt": 4, "chi2": 5}], "pt": [6]}, "rntuple")
    with pytest.raises(kreco.InputError, match=r"'z0' could be any of the branches truth\.z0, fitted\.z0"):
        imported({"z0": "z0"})
    found = imported({"a": "fitted.z0", "b": "truth/z0", "c": "chi2", "d": "pt"})
    assert found == {"event": [0], "a": [3], "b": [1], "c": [5], "d": [6]}


def test_two_branches_with_one_name():
    make_file({"hit_a": [1], "hit_b": [2]})
    Path("in.root").write_bytes(Path("in.root").read_bytes().replace(b"hit_b", b"hit_a"))
    with pytest.raises(kreco.InputError, match="hit_a;1, hit_a;2"):
        imported({"x": "hit_a"})
    assert imported({"x": "hit_a;2"})["x"] == [2]


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        (np.int16([4, -5]), np.int32([70000]), np.int32),
        (np.int64([2**40]), np.int8([1]), np.int64),
        (np.float32([0.5]), np.float64([0.1]), np.float64),
        (np.int32([2**31 - 1]), np.float32([0.5]), np.float64),
        (np.int32([3]), np.uint64([2**64 - 1]), np.uint64),
        (np.uint64([2**63 - 1]), np.int32([-1]), np.int64),
    ],
)
def test_a_branch_widens_in_a_later_file(first, second, kind):
    for values, path in ((first, "a.root"), (second, "b.root")):
        make_file({"x": values, "y": np.zeros(len(values))}, path=path)
    found = imported({"x": "x", "y": "y"}, ["a.root", "b.root", "a.root"])
    assert found["x"] == first.tolist() + second.tolist() + first.tolist()
    assert list(found) == ["event", "x", "y"]
    assert kreco.read("out.h5")["t"]["x"].dtype == kind


@pytest.mark.parametrize(
    "values",
    [
        (np.int64([2**53 + 1]), np.float64([0.5])),
        (np.int8([-1]), np.uint64([2**63])),
        (np.float32([20000001]), np.int32([7])),
    ],
)
def test_no_value_is_changed_to_fit_a_later_file(values):
    make_file({"x": values[0]}, path="a.root")
    make_file({"x": values[1]}, path="b.root")
    for files in (["a.root", "b.root"], ["b.root", "a.root"]):
        with pytest.raises(kreco.InputError, match=r"\.root: .*column x: .*no type holds the values of both"):
            imported({"x": "x"}, files)


def test_export_keeps_runs_apart(form, assert_same):
    table = {"run": np.uint64([8, 9, 9]), "event": np.uint64([1, 1, 1]), "z": np.float32([1, 2, 3])}
    kreco.write("data.h5", {"t": table})
    for mapping in (None, {"event": "number", "tables": {"t": {"z": "t_z"}}}):
        to_root("data.h5", "out.root", mapping, format=form)
        with uproot.open("out.root") as file:
            assert file["Events"]["run"].array().to_list() == [8, 9]
            assert file["Events"]["t_z"].array().to_list() == [[1], [2, 3]]
        from_root("out.root", "back.h5")
        assert_same(kreco.read("back.h5", "t"), {"t": table})


def test_a_long_double_is_exported_as_a_double(form):
    kreco.write("data.h5", {"t": {"x": np.longdouble([0.1])}})
    to_root("data.h5", "out.root", format=form)
    with uproot.open("out.root") as file:
        assert file["t"]["x"].array().to_list() == [0.1]


def test_datasets_survive_the_round_trip(samples, app, form, assert_same):
    for path in samples[app]:
        original = kreco.read(path)
        to_root(path, "data.root", format=form, chunk_rows=200_000 if app == "dedx" else 5000)
        from_root("data.root", "back.h5")
        back = kreco.read("back.h5")
        assert back.pop("events")["event"].tolist() == [1, 2, 3]
        assert_same(back, original)
        assert back.metadata == original.metadata


def test_empty_tables_survive_the_round_trip(form, assert_same):
    empty = {"t": {"event": np.uint64([]), "x": np.float32([])}, "c": {"y": np.int32([])}}
    kreco.write("data.h5", empty)
    to_root("data.h5", "data.root", format=form)
    from_root("data.root", "back.h5")
    assert_same(kreco.read("back.h5", ["t", "c"]), empty)


@pytest.mark.parametrize("chunk_rows", [1, 100])
def test_export_restores_units_and_lines_up_with_the_input(form, chunk_rows):
    kreco.write("input.h5", {"events": {"event": [11, 5, 7, 2]}})
    kreco.write("result.h5", {"v": {"event": [7, 11, 11], "z": [1.0, 2.0, 3.0], "xy": [[1, 2], [3, 4], [5, 6]]}})
    mapping = {"tree": "T", "event": "id", "tables": {"v": {"z": {"branch": "vz", "unit": "mm"}, "xy": ["vx", "vy"]}}}
    to_root("result.h5", "out.root", mapping, format=form, events_of="input.h5", chunk_rows=chunk_rows)
    with uproot.open("out.root") as file:
        assert file["T"]["id"].array().to_list() == [11, 5, 7, 2]
        assert file["T"]["vz"].array().to_list() == [[20, 30], [], [10], []]
        assert file["T"]["vy"].array().to_list() == [[4, 6], [], [2], []]


def test_export_loses_no_event_and_no_branch():
    kreco.write("few.h5", {"events": {"event": [1]}})
    kreco.write("data.h5", {"a": {"event": [1, 2], "b_c": [1, 2]}, "a_b": {"event": [1], "c": [3]}})
    with pytest.raises(kreco.InputError, match="would be named a_b_c"):
        to_root("data.h5", "out.root")
    with pytest.raises(kreco.InputError, match="lacks event 2"):
        to_root("data.h5", "out.root", {"tables": {"a": {"b_c": "x"}}}, events_of="few.h5")
    assert not Path("out.root").exists()


@pytest.mark.parametrize(
    ("unit", "factor"), [("mm", 0.1), ("um^2", 1e-8), ("1/MeV", 1e3), ("MeV / c", 1e-3), ("m*mrad**-1", 1e5)]
)
def test_units(unit, factor):
    assert units.factor(unit) == pytest.approx(factor, rel=1e-12)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("tables: {t: {z: zz}}", "in.root: there is no branch 'zz'"),
        ("tables: {t: {z: dz + 1}}", "there is no branch 'dz + 1'"),
        ("{tree: T, tables: {t: {z: dz}}}", "there is no tree 'T'; there are: Events"),
        ("{event: rho, tables: {t: {z: dz}}}", "branch rho: an event or a run has a whole number from 0, not 0.5"),
        ("{event: pt, tables: {t: {z: dz}}}", "branch pt: an entry must have one number"),
        ("{run: {index: 1}, tables: {t: {z: dz}}}", "run: give a branch's name"),
        ("{run: number, tables: {t: {run: number}}}", "the key `run` at the top already gives it"),
        ("tables: {t: {z: dz, Z: pt}}", "column Z: it comes twice"),
        ("tables: {t: {z: 2020-13-45}}", "map.yaml: month must be"),
        ("tables: {t: {z: dz, a: flat_adc}}", "in entry 0, flat_adc has 4 values and dz has 2"),
        ("tables: {t: {a: {branch: flat_adc, width: 4}}}", "do not come in arrays of 4"),
        ("tables: {t: {z: dz, i: {index: 2}}}", "index is 2"),
        ("tables: {t: {z: {branch: dz, unit: inch}}}", "map.yaml: tables.t: column z: there is no unit 'inch'"),
        ("tables: {t: {z: {branch: dz, unit: [mm, cm]}}}", "2 units for 1 entries"),
        ("tables: {t: {z: {branch: dz, units: mm}}}", "there is no key 'units'"),
        ("tables: {t: {z: dz, z: pt}}", "the key z comes twice"),
        ("tables: {t: {event: number}}", "the key `event` at the top"),
        ("tables: [", "map.yaml: while parsing"),
        ("", "expected keys with values"),
    ],
)
def test_a_bad_mapping_is_explained(mapping, message, capsys):
    make_file(EVENTS)
    Path("map.yaml").write_text(mapping)
    assert command.main(["import", "in.root", "--mapping", "map.yaml", "--output", "out.h5"]) == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["in.root", "map.yaml"]


def test_a_mapping_as_windows_saves_it():
    make_file(EVENTS)
    Path("map.yaml").write_text("\ufefftables:\r\n  t:\r\n    Z: {branch: dz, scale: 1e-1}\r\n", newline="")
    from_root("in.root", "out.h5", "map.yaml")
    assert kreco.read("out.h5")["t"]["z"].tolist() == [1, 2, -3]


def test_damaged_files_are_refused(form):
    make_file(EVENTS, form)
    whole = Path("in.root").read_bytes()
    for damaged in (b"", b"text", whole[:300], whole[:1700]):
        Path("in.root").write_bytes(damaged)
        with pytest.raises(kreco.InputError, match=r"in\.root: .*cannot be read as ROOT"):
            imported(TRACKS)


def test_a_full_disk_leaves_the_old_output():
    make_file({"x": np.arange(100_000)})
    Path("map.yaml").write_text("tables: {t: {x: x}}")
    Path("out.h5").write_text("old")
    outcome = subprocess.run(
        ["kreco-root", "import", "in.root", "--mapping", "map.yaml", "--output", "out.h5", "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
        capture_output=True,
        text=True,
    )
    assert outcome.returncode == 1
    assert "out.h5: cannot write: File too large" in outcome.stderr
    assert Path("out.h5").read_text() == "old"
    assert not list(Path().glob(".kreco-partial-*"))


def test_listing(form, capsys):
    make_file(EVENTS, form)
    assert command.main(["list", "in.root"]) == 0
    listing = capsys.readouterr().out
    assert "Events: 3 entries" in listing
    assert all(f"  {name} " in listing for name in EVENTS)


def test_listing_survives_a_branch_of_unknown_type(monkeypatch, capsys):
    make_file({"odd": [1], "plain": [2]})
    monkeypatch.setattr(uproot.TBranch, "typename", property(lambda branch: {"plain": "int"}[branch.name]))
    assert command.main(["list", "in.root"]) == 0
    assert capsys.readouterr().out.split()[3:] == ["odd", "(unknown", "type)", "plain", "int"]


def test_a_command_never_ends_in_a_traceback(monkeypatch, capsys):
    make_file(EVENTS)
    monkeypatch.setattr(trees.Tree, "branch_types", lambda _: 1 / 0)
    assert command.main(["list", "in.root"]) == 1
    assert capsys.readouterr().err == "kreco-root: ZeroDivisionError: division by zero\n"
