"""Events stay apart, keep their numbers, and line up with the input."""

from pathlib import Path

import awkward as ak
import h5py
import numpy as np
import pandas as pd
import pytest

import kreco
from kreco import plots

Z0 = ak.Array([[], [0.5, 0.501, 0.499], [], [7.0], [3.0, 3.001, 2.999], []])
TRACKS = {"track": ak.local_index(Z0), "z0": Z0, "z0_error": Z0 * 0 + 0.003, "pt": Z0 * 0 + 2}
VERTICES = [0, 1, 0, 0, 1, 0]
NUMBERS = [40, 12, 33, 7, 90, 2]
TWO_RUNS = {"run": [8, 8, 9, 9], "event": [1, 2, 2, 1], "x": [10, 20, 30, 40]}


def counts(table):
    return ak.num(table).to_list()


def vertex_counts(source):
    found = kreco.run("vertices", source, library="ak")
    assert counts(found["track_vertex"]) == counts(Z0)
    return counts(found["vertices"])


@pytest.mark.parametrize(
    "tracks",
    [
        TRACKS,
        ak.zip(TRACKS),
        TRACKS | {"event": NUMBERS},
        TRACKS | {"event": ak.unflatten(NUMBERS, 1)},
        ak.zip(TRACKS | {"event": NUMBERS}),  # the empty lists lose their numbers
        TRACKS | {"run": [1, 1, 2, 2, 2, 3], "event": [1, 2, 1, 2, 3, 3]},
    ],
)
def test_results_line_up_with_lists_in_memory(tracks):
    assert vertex_counts({"tracks": tracks}) == VERTICES


@pytest.mark.parametrize("path", ["in.h5", "in"])
def test_results_line_up_with_a_dataset_on_disk(path):
    kreco.write(path, {"tracks": TRACKS | {"event": NUMBERS}})
    assert kreco.read(path)["events"]["event"].tolist() == NUMBERS
    assert vertex_counts(path) == VERTICES
    assert vertex_counts(kreco.read(path, library="pd")) == VERTICES
    assert vertex_counts(kreco.read(path, "tracks", library="ak")) == VERTICES


def test_a_stored_result_lines_up_with_its_input():
    kreco.write("in.h5", {"tracks": TRACKS})
    kreco.run("vertices", "in.h5", output="out.h5", tables=[])
    for source in ("in.h5", {"tracks": TRACKS}):
        assert counts(kreco.read("out.h5", "vertices", library="ak", events_of=source)["vertices"]) == VERTICES
    assert counts(kreco.read("out.h5", "vertices", library="ak")["vertices"]) == VERTICES
    with pytest.raises(kreco.InputError, match=r"lacks event 0 of out\.h5"):
        kreco.read("out.h5", library="ak", events_of={"tracks": {"event": [1, 4]}})


@pytest.mark.parametrize("library", ["np", "pd", "ak"])
def test_a_result_that_is_written_keeps_its_empty_events(library):
    kreco.write("out.h5", kreco.run("vertices", {"tracks": TRACKS}, tables=["vertices"], library=library))
    assert counts(kreco.read("out.h5", library="ak")["vertices"]) == VERTICES


def test_an_event_that_a_cut_empties_keeps_its_number():
    kreco.write("in.h5", {"tracks": TRACKS | {"event": NUMBERS}})
    tracks = kreco.read("in.h5", library="ak")["tracks"]
    kreco.write("cut.h5", {"tracks": tracks[tracks.z0 > 1]})
    assert kreco.read("cut.h5")["events"]["event"].tolist() == NUMBERS
    with pytest.warns(kreco.KrecoWarning, match="3 empty lists have no event number"):
        kreco.write("reversed.h5", {"tracks": tracks[::-1]})
    assert kreco.read("reversed.h5")["tracks"]["event"].tolist() == [90, 90, 90, 7, 12, 12, 12]


def test_every_way_to_read_gives_the_empty_lists():
    kreco.write("data.h5", {"a": {"event": [2, 5], "x": [1, 2]}, "b": {"event": [1, 3, 5, 6], "y": [0] * 4}})
    expected = [[], [1], [], [2], []]
    assert kreco.read("data.h5", "a", library="ak")["a"].x.to_list() == expected
    assert ak.concatenate(list(kreco.iterate("data.h5", "a", rows=1, library="ak"))).x.to_list() == expected
    assert kreco.read("data.h5", library="ak", events=[5, 4, 2])["a"].x.to_list() == [[2], [], [1]]


def test_unsorted_tables_keep_their_common_order():
    kreco.write("data.h5", {"a": {"event": [9, 4, 7], "x": [1, 2, 3]}, "b": {"event": [8, 9, 1], "y": [4, 5, 6]}})
    data = kreco.read("data.h5", library="ak")
    assert data["a"].x.to_list() == [[], [1], [], [2], [3]]
    assert data["b"].y.to_list() == [[4], [5], [6], [], []]


def test_runs_keep_events_apart():
    kreco.write("data.h5", {"t": TWO_RUNS, "u": {"run": [9], "event": [1], "y": [5]}})
    data = kreco.read("data.h5", library="ak")
    assert data["t"].x.to_list() == [[10], [20], [30], [40]]
    assert counts(data["u"]) == [0, 0, 0, 1]
    assert [chunk["x"].tolist() for chunk in kreco.iterate("data.h5", "t", rows=1)] == [[10], [20], [30], [40]]
    assert kreco.read("data.h5", events=[(9, 1), (8, 2)])["t"]["x"].tolist() == [40, 20]
    with pytest.raises(kreco.InputError, match="several runs have an event 1"):
        kreco.read("data.h5", "u", events=[1])


def test_a_table_without_runs_is_matched_only_where_that_is_sure():
    kreco.write("sure.h5", {"t": TWO_RUNS | {"event": [1, 2, 3, 4]}, "u": {"event": [3, 5], "y": [5, 6]}})
    assert counts(kreco.read("sure.h5", library="ak")["u"]) == [0, 0, 1, 0, 1]
    for event in (2, 7):
        with pytest.raises(kreco.InputError, match="several runs have an event"):
            kreco.write("unsure.h5", {"t": TWO_RUNS, "u": {"event": [event], "y": [5]}})


def test_plots_keep_runs_apart():
    keys = {"run": [8, 9], "event": [1, 1]}
    tracks = {"tracks": keys | {"track": [0, 0], "z0": [1.0, 2.0], "pt": [1.0, 1.0]}}
    result = {
        "vertices": keys | {"vertex": [0, 0], "z": [1.0, 2.0]},
        "track_vertex": keys | {"track": [0, 0], "vertex": [0, 0]},
    }
    kreco.write("result.h5", result)
    for found in (result, "result.h5"):
        axes = plots.vertices(tracks, found, event=1, run=9).axes[0]
        assert axes.collections[0].get_offsets().tolist() == [[2, 1]]
        assert axes.get_title().startswith("Event 1 of run 9: 1 vertices")
    with pytest.raises(kreco.InputError, match="several runs have an event 1"):
        plots.vertices(tracks, result, event=1)
    momenta = {"truth": keys | {"track": [0, 0], "p": [1.0, 2.0]}}
    assert plots.dedx(momenta, {"dedx": keys | {"track": [0, 0], "dedx_tot": [5, 6]}}).axes[0].get_title() == "2 tracks"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"event": [4, 4], "x": ak.Array([[1], [2]])}, "two of its lists are event 4"),
        (ak.Array([[{"event": 4}, {"event": 4}], [{"event": 4}]]), "two of its lists are event 4"),
        (ak.Array([[{"event": 4}, {"event": 5}]]), "both event 4 and event 5"),
        (pd.DataFrame({"run": ["A", "B"], "event": [1, 1]}), "column run: it must hold whole numbers"),
        (pd.DataFrame({"Event": ["1", "2"], "x": [1, 1]}), "column Event: it must hold whole numbers"),
    ],
)
def test_events_are_never_merged(table, message):
    with pytest.raises(kreco.InputError, match=message):
        kreco.run("vertices", {"tracks": table})


def test_categories_of_numbers_are_numbers():
    frame = pd.DataFrame({"event": [1, 2], "track": [0, 1], "z0": 0.5, "z0_error": 0.003, "pt": 2.0})
    assert kreco.run("vertices", {"tracks": frame.astype({"event": "category"})}).report["events"] == 2


@pytest.mark.parametrize("key", ["event", "run"])
@pytest.mark.parametrize(("kind", "bits"), [(np.float16, 11), (np.float32, 24), (np.float64, 53)])
def test_a_number_that_may_have_lost_digits_is_refused(key, kind, bits):
    def forms(number):
        columns = {"run": np.array([1]), "event": np.array([1]), key: np.array([number], kind)}
        yield columns
        yield pd.DataFrame(columns)
        yield {name: list(values) for name, values in columns.items()} | {"x": ak.Array([[1]])}
        if kind != np.float16:
            yield pd.DataFrame(columns).set_index(key)
            yield ak.zip(columns | {"x": ak.Array([[1, 2]])})

    for table in forms(2**bits - 1):
        kreco.write("data.h5", {"t": table})
        assert kreco.read("data.h5")["t"][key][0] == np.uint64(2**bits - 1)
    for table in forms(2**bits):
        with pytest.raises(kreco.InputError, match=f"column {key}: {2**bits} may have lost digits"):
            kreco.write("data.h5", {"t": table})
    with h5py.File("own.h5", "w") as file:
        file["t"] = pd.DataFrame(next(forms(2**bits))).to_records(index=False)
    with pytest.raises(kreco.InputError, match="may have lost digits"):
        kreco.read("own.h5")


def test_events_to_pick_are_exact():
    big = 2**63 + 1
    kreco.write("data.h5", {"t": {"event": np.uint64([big - 1, big, 3]), "x": [1, 2, 3]}})
    assert kreco.read("data.h5", events=[big, np.int32(3)])["t"]["x"].tolist() == [2, 3]
    for event in (3.5, -1, np.float32(2**24), "3", (1, 2, 3)):
        with pytest.raises(kreco.InputError):
            kreco.read("data.h5", events=[event])


@pytest.mark.parametrize("text", ["event,x\n1.09633e+09,1\n", "run,event,x\nA,1,1\n", "event,x\nfirst,1\n"])
def test_a_bad_event_column_in_csv_is_not_left_out(text):
    Path("t.csv").write_text(text)
    with pytest.raises(kreco.InputError, match=r"column (event|run)"):
        kreco.read("t.csv")


def test_an_event_column_of_text_in_hdf5_is_not_left_out():
    with h5py.File("own.h5", "w") as file:
        file["t"] = np.array([(b"A", 1), (b"B", 1)], [("run", "S1"), ("event", "i4")])
    with pytest.raises(kreco.InputError, match="column run: it must hold whole numbers"):
        kreco.read("own.h5")
