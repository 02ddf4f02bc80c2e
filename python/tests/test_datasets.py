from pathlib import Path

import awkward as ak
import h5py
import numpy as np
import pandas as pd
import pytest

import kreco


def as_lists(table):
    return {name: column.tolist() for name, column in table.items()}


def written(table):
    kreco.write("table.h5", {"table": table})
    return as_lists(kreco.read("table.h5")["table"])


@pytest.mark.parametrize("library", ["np", "pd", "ak"])
def test_every_library_gives_back_what_it_read(samples, app, library, assert_same):
    for path in samples[app]:
        kreco.write("copy.h5", kreco.read(path, library=library))
        copy, original = kreco.read("copy.h5"), kreco.read(path)
        assert_same(copy, original)
        assert copy.metadata == original.metadata


def test_csv_keeps_every_bit(samples, assert_same):
    original = kreco.read(samples["tracks"][1])
    kreco.write("folder", original)
    assert "cov_14" in Path("folder/tracks.csv").read_text().partition("\n")[0]
    assert_same(kreco.read("folder"), original)
    assert kreco.read("folder").metadata["configuration"].strip() == original.metadata["configuration"].strip()


def test_csv_as_a_spreadsheet_saves_it():
    Path("saved").mkdir()
    Path("saved/tracks.csv").write_text('\ufeffMy tracks\r\n\r\nEvent;"Z0"\r\n7;0,5\r\n7; -1,25\r\n', newline="")
    assert as_lists(kreco.read("saved")["tracks"]) == {"event": [7, 7], "z0": [0.5, -1.25]}


def test_a_single_csv_file_with_a_column_of_labels():
    Path("mine.csv").write_text("event,kind,z0,my note\n7,pion,0.5,\n7,kaon,1,odd\n")
    with pytest.warns(kreco.KrecoWarning, match="left out, .*: kind, my note"):
        assert as_lists(kreco.read("mine.csv", "tracks")["tracks"]) == {"event": [7, 7], "z0": [0.5, 1]}
    Path("mine.csv").write_text("event,z0\n7,0.5\n7,O.6\n")
    with pytest.raises(kreco.InputError, match=r"row 2.*column z0"):
        kreco.read("mine.csv")


def test_text_in_hdf5_is_left_out():
    with h5py.File("own.h5", "w") as file:
        file["Tracks"] = np.array([(b"pion", 0.5)], [("kind", "S4"), ("z0", "f4")])
    with pytest.warns(kreco.KrecoWarning, match="left out, for not holding numbers: kind"):
        assert as_lists(kreco.read("own.h5")["tracks"]) == {"z0": [0.5]}


def test_hdf5_as_h5py_writes_it():
    with h5py.File("own.h5", "w") as file:
        file["compound"] = np.array([(5, [1, 2]), (6, [3, 4])], [("Event", ">i2"), ("adc", "u2", 2)])
        file.create_dataset("plain/Z", data=np.array([0.5], ">f4"), compression="gzip")
        file["plain/good"] = [True]
    data = kreco.read("own.h5", library="pd")
    assert data["compound"].to_dict("list") == {"event": [5, 6], "adc_0": [1, 3], "adc_1": [2, 4]}
    assert data["plain"].to_dict("list") == {"z": [0.5], "good": [1]}
    assert as_lists(kreco.read("own.h5", events=[6])["compound"]) == {"event": [6], "adc": [[3, 4]]}
    assert data.metadata == {}


def test_awkward_tables_line_up_by_event():
    big = 2**64 - 1
    kreco.write("data.h5", {"a": {"event": [9], "x": [1]}, "b": {"event": np.uint64([big, 9, big]), "y": [2, 3, 4]}})
    data = kreco.read("data.h5", library="ak")
    assert data["a"].x.to_list() == [[], [1]]
    assert data["b"].y.to_list() == [[2, 4], [3]]
    assert data["b"].event.to_list() == [[big, big], [9]]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (ak.Array([[{"x": 1}, {"x": 2}], [], [{"x": 3}]]), {"event": [0, 0, 2], "x": [1, 2, 3]}),
        (ak.Array({"event": [7, 4], "x": [[1, 2], [3]]}), {"event": [7, 7, 4], "x": [1, 2, 3]}),
        ({"event": [7, 4], "x": ak.Array([[1, 2], [3]])}, {"event": [7, 7, 4], "x": [1, 2, 3]}),
        (ak.Array([[{"adc": [1, 2]}], [{"adc": [3, 4]}]]), {"event": [0, 1], "adc": [[1, 2], [3, 4]]}),
        (pd.DataFrame({"event": [7], "x": [1]}).set_index("event"), {"event": [7], "x": [1]}),
        (pd.DataFrame({"x": [1, 2, 3]}, dtype="Int64").query("x > 1"), {"x": [2, 3]}),
        (pd.DataFrame({"adc": [[1, 2], [3, 4]]}), {"adc": [[1, 2], [3, 4]]}),
        (pd.DataFrame({"u_1": [2], "u_0": [1], "v_1": [3]}), {"u": [[1, 2]], "v_1": [3]}),
        (np.array([(1, 0.5)], [("event", "u8"), ("x", "f4")]), {"event": [1], "x": [0.5]}),
    ],
)
def test_forms_of_a_table(table, expected):
    assert written(table) == expected


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1, 2], "y": [1]}, "column y has 1 rows, but column x has 2"),
        ({"x": ["a"]}, "column x: a dataset holds only numbers"),
        ({"x": [[1], [1, 2]]}, "differ in length"),
        ({"x": 1}, "0 dimensions"),
        ({"x": [1], "X": [1]}, "column x twice"),
        ({"a/b": [1]}, "cannot name"),
        ({"x": np.ma.array([1], mask=[True])}, "masked"),
        (pd.DataFrame({"x": [1, None]}, dtype="Int64"), "missing"),
        (ak.Array([[{"x": 1}, {"x": None}]]), "missing"),
        (ak.Array({"x": [[1], [1, 2]], "y": [[1], [1]]}), "in entry 1, y has 1 values and x has 2"),
        (ak.Array([[{"adc": [1, 2]}, {"adc": [3]}]]), "arrays of 2"),
        (np.zeros(3), "no named columns"),
        ([1, 2], "not list"),
    ],
)
def test_a_bad_table_is_refused_and_the_old_file_stays(table, message):
    written({"x": [1]})
    with pytest.raises(kreco.InputError, match=f"table table: .*{message}"):
        written(table)
    assert as_lists(kreco.read("table.h5")["table"]) == {"x": [1]}
    assert list(Path().iterdir()) == [Path("table.h5")]


@pytest.mark.parametrize("rows", [1, 7, 50, 10_000])
def test_chunks_hold_whole_events(rows):
    random = np.random.default_rng(rows)
    events = np.repeat(random.permutation(40), random.integers(0, 20, 40))
    kreco.write("data.h5", {"t": {"event": events, "row": np.arange(len(events))}})
    chunks = list(kreco.iterate("data.h5", "t", rows=rows))
    assert np.concatenate([chunk["row"] for chunk in chunks]).tolist() == list(range(len(events)))
    assert sum(len(set(chunk["event"])) for chunk in chunks) == len(set(events))
    assert all(len(chunk["row"]) <= rows or len(set(chunk["event"])) == 1 for chunk in chunks)


def test_a_table_without_events_is_chunked_by_rows():
    kreco.write("data.h5", {"t": {"x": range(5)}})
    chunks = kreco.iterate("data.h5", "t", rows=2, library="pd")
    assert [chunk.x.tolist() for chunk in chunks] == [[0, 1], [2, 3], [4]]


def test_picking_events():
    kreco.write("data.h5", {"t": {"event": [5, 5, 3, 8], "x": [0, 1, 2, 3]}, "conditions": {"y": [1]}})
    data = kreco.read("data.h5", events=[8, 4, 5])
    assert data["t"]["x"].tolist() == [3, 0, 1]
    assert data["conditions"]["y"].tolist() == [1]


def test_bad_files_and_names():
    kreco.write("data.h5", {"t": {"event": [1, 2, 1]}})
    Path("cut.h5").write_bytes(Path("data.h5").read_bytes()[:500])
    with h5py.File("new.h5", "w") as file:
        file.attrs["format_version"] = 2
    for action, message in [
        (lambda: kreco.read("absent.h5"), "no such file"),
        (lambda: kreco.read("cut.h5"), "cut.h5: cannot be read as HDF5"),
        (lambda: kreco.read("new.h5"), "format version is 2"),
        (lambda: kreco.read("data.h5", "u"), "no table 'u'; there are: t"),
        (lambda: kreco.read("data.h5")["t"]["x"], "no column 'x'; there are: event"),
        (lambda: kreco.read("data.h5", library="polars"), "no library 'polars'"),
        (lambda: list(kreco.iterate("data.h5", "t")), "event 1 comes back"),
    ]:
        with pytest.raises(kreco.InputError, match=message):
            action()
