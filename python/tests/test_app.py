"""An App that is called again and again."""

import gc
import pickle
import shutil
import warnings
from copy import copy, deepcopy
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import kreco


def three_tracks(**columns):
    table = {
        "event": np.uint64([1, 1, 1]),
        "track": np.int32([0, 1, 2]),
        "z0": np.float32([0.501, 0.499, 0.5]),
        "z0_error": np.full(3, 0.003, "f4"),
        "pt": np.float32([1, 2, 5]),
    }
    return {"tracks": {name: column for name, column in (table | columns).items() if column is not None}}


def of_event(data, event):
    return {
        name: {column: values[table["event"] == event] for column, values in table.items()}
        for name, table in data.items()
        if "event" in table
    }


@pytest.mark.filterwarnings("ignore::kreco.KrecoWarning")
@pytest.mark.parametrize("threads", [1, 2])
def test_event_by_event_gives_the_bits_and_counts_of_one_call(samples, app, threads, assert_same):
    data, expected = map(kreco.read, samples[app])
    worker = kreco.App(app, conditions=samples[app][0], threads=threads)
    parts = [worker.run(of_event(data, event)) for event in (1, 2, 3)]
    whole = worker.run(data)
    assert_same(whole, expected)
    for event, part in enumerate(parts, 1):
        assert_same(part, of_event(expected, event))
    assert [part.report["events"] for part in parts] == [1, 1, 1]
    for name, count in whole.report["counts"].items():
        assert sum(part.report["counts"][name] for part in parts) == count


@pytest.mark.parametrize("threads", [1, 3])
def test_an_input_of_many_batches(threads, assert_same):
    data = kreco.simulate("vertices", events=150, output="in.h5")
    found = kreco.App("vertices", threads=threads).run(data)
    assert found.report["batches"] > 1
    assert_same(found, kreco.run("vertices", "in.h5", output="out.h5"))


def test_results_belong_to_the_caller():
    given = three_tracks()
    worker = kreco.App("vertices")
    found = worker.run(given)
    assert given["tracks"]["z0"].tolist() == three_tracks()["tracks"]["z0"].tolist()
    for column in given["tracks"].values():
        column += 7
    worker.run(given)
    del worker
    gc.collect()
    assert {name: column.tolist() for name, column in found["track_vertex"].items()} == {
        "event": [1, 1, 1],
        "track": [0, 1, 2],
        "vertex": [0, 0, 0],
    }
    found["vertices"]["z"] *= 2
    assert found.report["items"] == 3


@pytest.mark.parametrize(
    "form",
    [
        lambda column: column.astype("f8"),
        lambda column: column.astype(column.dtype.newbyteorder()),
        lambda column: np.repeat(column, 2)[::2],
        lambda column: column[::-1].copy()[::-1],
        lambda column: np.frombuffer(column.tobytes(), column.dtype),
        lambda column: np.frombuffer(b"." + column.tobytes(), column.dtype, offset=1),
        lambda column: column.reshape(-1, 1) if column.dtype == "f4" else column,
        lambda column: column.astype("i2") if column.dtype.kind != "f" else column,
        pd.Series,
        list,
    ],
)
def test_every_form_of_a_column_gives_the_same(form, assert_same):
    other = {"tracks": {name: form(column) for name, column in three_tracks()["tracks"].items()}}
    worker = kreco.App("vertices")
    assert_same(worker.run(other), worker.run(three_tracks()))


def test_an_array_column_in_any_order_of_memory(samples, assert_same):
    data = kreco.read(samples["ecal"][0])
    data["digis"]["adc"] = np.asfortranarray(data["digis"]["adc"])
    assert_same(kreco.run("ecal", data), kreco.read(samples["ecal"][1]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"track": np.float64([0, 1.5, 2])}, "table tracks, row 2, column track: 1.5 is not a whole number"),
        ({"track": np.int32([0, 1, 1])}, "row 3, column track: track 1 is repeated in event 1"),
        ({"event": np.int64([1, 1, -1])}, "row 3, column event: -1 is not a whole number"),
        ({"event": np.float32([1, 1, 2**24])}, "row 3, column event: 16777216 may have lost digits"),
        ({"event": np.uint64([1, 2, 1])}, "event 1 comes back"),
        ({"z0": np.float64([0, 0, 1e300])}, "row 3, column z0: .* fits 32 bits"),
        ({"z0": np.zeros((3, 2), "f4")}, "column z0: it has 2 entries"),
        ({"z0": np.zeros(2, "f4")}, "column z0 has 2 rows"),
        ({"z0": np.ma.array([0.0, 0, 0], mask=[0, 1, 0])}, "masked"),
        ({"z0": np.array(["a", "b", "c"])}, "only numbers"),
        ({"pt": None}, "column pt is missing"),
        ({"nHits": np.int32([4, 4, 4])}, "no column n_hits, but there is 'nHits'"),
    ],
)
def test_bad_input_is_refused_and_the_app_goes_on(columns, message, assert_same):
    worker = kreco.App("vertices")
    before = worker.run(three_tracks())
    with pytest.raises(kreco.InputError, match=message):
        worker.run(three_tracks(**columns))
    after = worker.run(three_tracks())
    assert_same(after, before)
    assert after.report["counts"] == before.report["counts"]


def test_every_call_is_checked_for_merged_collisions():
    worker = kreco.App("vertices")
    worker.run(three_tracks(RunNumber=np.int32([5, 5, 5])))
    with pytest.raises(kreco.InputError, match="RunNumber: it changes within an event"):
        worker.run(three_tracks(RunNumber=np.int32([5, 5, 6])))
    worker.run(three_tracks(event=None, EventNb=np.int32([5, 5, 5])))
    with pytest.raises(kreco.InputError, match="EventNb"):
        worker.run(three_tracks(event=None, EventNb=np.int32([5, 5, 6])))


def test_inputs_may_differ_in_their_columns():
    worker = kreco.App("vertices")
    assert "run" not in worker.run(three_tracks())["vertices"]
    assert worker.run(three_tracks(run=np.uint64([7, 7, 7])))["vertices"]["run"].tolist() == [7]
    empty = worker.run(of_event(three_tracks(), 2))
    assert (empty["vertices"]["z"].tolist(), empty.report["events"]) == ([], 0)


def test_a_warning_is_about_its_own_call():
    worker = kreco.App("vertices")
    with pytest.warns(kreco.KrecoWarning, match="3 of 3 tracks are left out, as z0_error"):
        worker.run(three_tracks(z0_error=np.zeros(3, "f4")))
    with warnings.catch_warnings(action="error"):
        worker.run(three_tracks())


@pytest.mark.parametrize("path", ["conditions.h5", "conditions"])
def test_conditions_are_loaded_once(samples, path, assert_same):
    data, expected = map(kreco.read, samples["ecal"])
    kreco.write(path, data)
    worker = kreco.App("ecal", conditions=path)
    shutil.rmtree(path) if Path(path).is_dir() else Path(path).unlink()
    frames = {"digis": data["digis"]}
    variant = worker.with_settings({"ecal.active_bx": [0]})
    assert_same(variant.run(frames), kreco.run("ecal", data, {"ecal.active_bx": [0]}))
    assert_same(worker.run(frames), expected)


def test_conditions_in_memory_are_copied_and_those_of_an_input_are_its_own(samples, assert_same):
    data, expected = map(kreco.read, samples["ecal"])
    loaded, bare = kreco.App("ecal", conditions=data), kreco.App("ecal")
    assert_same(bare.run(data), expected)
    data["channels"]["intercalibration"] *= 2
    assert_same(loaded.run(data), expected)
    assert bare.run(data)["rechits"]["energy"] == pytest.approx(2 * expected["rechits"]["energy"])
    with pytest.raises(kreco.InputError, match="no such table"):
        bare.run({"digis": data["digis"]})


def test_text_in_place_of_a_calibration_is_refused(samples):
    data = kreco.read(samples["ecal"][0], library="pd")
    kreco.write("conditions", data)
    data["channels"].assign(intercalibration="n/a").to_csv("conditions/channels.csv", index=False)
    with pytest.raises(kreco.InputError, match=r"channels\.csv, column intercalibration"):
        kreco.App("ecal", conditions="conditions").run({"digis": data["digis"]})


def test_a_variant_adds_to_the_settings_and_travels(assert_same):
    strict = kreco.App("vertices", {"vertices.pt_min": 1.5}).with_settings(vertices={"min_tracks": 3})
    assert strict.run(three_tracks())["vertices"]["z"].size == 0
    variant = pickle.loads(pickle.dumps(strict.with_settings({"vertices.pt_min": 0.1})))
    found = variant.run(three_tracks())
    assert "min_tracks: 3" in found.metadata["configuration"]
    sent = pickle.loads(pickle.dumps(found))
    assert (sent["vertices"]["n_tracks"].tolist(), sent.report) == ([3], found.report)
    with pytest.raises(kreco.InputError, match=r"vertices\.eps"):
        strict.with_settings({"vertices.eps": -1})


def test_a_fit_starts_anew_at_each_call():
    worker = kreco.App("dedx", {"dedx": {"mode": "fit", "degree": 1}})
    x = np.linspace(0, 1, 5)
    assert [worker.run({"points": {"x": x, "y": 2 * x}})["fit_cells"]["points"][0] for _ in range(2)] == [5, 5]


def test_a_range_of_events(samples, assert_same):
    data, expected = map(kreco.read, samples["tracks"])
    assert_same(kreco.run("tracks", data, {"events": "1:2"}), of_event(expected, 2))


@pytest.mark.parametrize("first", [np.int64(2**40), np.uint64(2**63)])
def test_wide_ids_come_back_as_they_were(first):
    ids = first + np.arange(3, dtype=first.dtype)
    worker = kreco.App("vertices")
    for given in (ids - first, ids, ids + ids.dtype.type(5)):
        assert worker.run(three_tracks(track=given))["track_vertex"]["track"].tolist() == given.tolist()


def test_an_array_on_another_device_is_refused():
    class OnGpu:
        def __dlpack_device__(self):
            return 2, 99

    with pytest.raises(kreco.InputError, match="table tracks, column z0: it is on a GPU"):
        kreco.run("vertices", three_tracks(z0=OnGpu()))


@pytest.mark.parametrize("threads", [0, 1.5, "2", 10**6])
def test_a_bad_number_of_threads(threads):
    with pytest.raises(kreco.InputError, match="threads must be"):
        kreco.App("vertices", threads=threads)


@pytest.mark.parametrize("duplicate", [deepcopy, copy, lambda app: pickle.loads(pickle.dumps(app))])
def test_a_copy_reads_no_file(samples, duplicate, assert_same):
    data = kreco.read(samples["ecal"][0])
    kreco.write("setup/conditions.h5", data)
    Path("setup/ecal.yaml").write_text("conditions: conditions.h5\nlaunch:\necal:\n  active_bx: [-1, 0]\n")
    worker = kreco.App("ecal", "setup/ecal.yaml", settings={"launch.batch_events": 2})
    shutil.rmtree("setup")
    frames = {"digis": data["digis"]}
    found = duplicate(worker).run(frames)
    assert_same(found, kreco.run("ecal", data, {"ecal.active_bx": [-1, 0]}))
    assert found.metadata == worker.run(frames).metadata
    variant = duplicate(worker).with_settings({"ecal.active_bx": [0]})
    assert_same(variant.run(frames), kreco.run("ecal", data, {"ecal.active_bx": [0]}))


@pytest.mark.parametrize("path", ["conditions.h5", "conditions"])
def test_conditions_are_loaded_despite_an_entry_that_is_no_table(samples, path, assert_same):
    data, expected = map(kreco.read, samples["ecal"])
    kreco.write(path, data)
    if Path(path).is_dir():
        Path(path, "notes.csv").write_text("note\nfrom the spring\n")
    else:
        with h5py.File(path, "a") as file:
            file["lumi"] = [1.0, 2.0]
    worker = kreco.App("ecal", conditions=path)
    shutil.rmtree(path) if Path(path).is_dir() else Path(path).unlink()
    assert_same(worker.run({"digis": data["digis"]}), expected)


def test_an_unreadable_table_is_refused_if_it_is_needed(samples):
    data = kreco.read(samples["ecal"][0])
    kreco.write("conditions", data)
    Path("conditions/time_bias.csv").write_text("note\nto be measured\n")
    worker = kreco.App("ecal", conditions="conditions")
    with pytest.raises(kreco.InputError, match=r"time_bias\.csv"):
        worker.run({"digis": data["digis"]})


def test_a_variant_may_name_other_conditions(samples, assert_same):
    data, expected = map(kreco.read, samples["ecal"])
    worker = kreco.App("ecal", conditions=data)
    data["channels"]["intercalibration"] *= 2
    kreco.write("doubled.h5", data)
    frames = {"digis": data["digis"]}
    assert_same(worker.with_settings({"conditions": "doubled.h5"}).run(frames), kreco.run("ecal", data))
    assert_same(worker.run(frames), expected)


def test_every_call_warns_of_unused_conditions(samples):
    data = kreco.read(samples["ecal"][0])
    worker = kreco.App("ecal", conditions={name: table for name, table in data.items() if name != "time_bias"})
    for _ in range(2):
        with pytest.warns(kreco.KrecoWarning, match="time_bias is not used"):
            worker.run(data)


def test_the_type_of_ids_does_not_depend_on_earlier_calls():
    worker = kreco.App("vertices")
    kinds = {0: np.int32, 2**40: np.int64, 2**63: np.uint64}
    for first in (0, 2**63, 2**63, 0, 2**40, 2**40, 2**63, 2**40, 0):
        given = np.uint64([first, first + 1, first + 2])
        found = worker.run(three_tracks(track=given))["track_vertex"]["track"]
        assert (found.dtype, found.tolist()) == (kinds[first], given.tolist())


def test_an_array_that_must_be_on_the_host_is_refused():
    class OnGpu:
        def __array__(self, *_, **__):
            raise TypeError("no implicit conversion")

    with pytest.raises(kreco.InputError, match=r"table channels: column x: .*copy it to the host"):
        kreco.App("ecal", conditions={"channels": {"x": OnGpu()}})
    with pytest.raises(kreco.InputError, match=r"table tracks: column z0: .*copy it to the host"):
        kreco.run("vertices", three_tracks(event=[1, 1, 1], z0=OnGpu()))


@pytest.mark.parametrize("form", [dict, pd.DataFrame])
def test_columns_that_differ_only_in_case_are_refused(form):
    with pytest.raises(kreco.InputError, match="column pt twice"):
        kreco.run("vertices", {"tracks": form(three_tracks(PT=np.float32([7, 8, 9]))["tracks"])})


def test_tables_may_be_named_in_any_case():
    assert kreco.run("vertices", three_tracks(), tables=["Vertices"])["Vertices"]["n_tracks"].tolist() == [3]


@pytest.mark.parametrize("force", [1, np.True_])
def test_force_may_be_any_true_value(force):
    kreco.simulate("vertices", events=1, output="out.h5", force=force)
    kreco.write("out.h5", three_tracks(), force=force)
    kreco.run("vertices", three_tracks(), output="out.h5", force=force)
    assert kreco.read("out.h5")["vertices"]["n_tracks"].tolist() == [3]
