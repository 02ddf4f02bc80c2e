"""Writes the HDF5 files of this folder: one table of 100 rows, in each way that h5py can store it."""

from pathlib import Path

import h5py
import numpy as np

HERE = Path(__file__).parent
ROW = np.arange(100)


def records(event: str, z: str, gain: str) -> np.ndarray:
    """The table, with these types."""
    fields = [("Event", event), ("label", h5py.string_dtype()), ("z", z), ("gain", gain, (2,)), ("good", "?")]
    table = np.zeros(len(ROW), fields)
    table["Event"], table["label"], table["z"], table["good"] = ROW // 10, "text", ROW % 7 / 4, ROW % 2
    table["gain"] = np.column_stack([ROW % 3, ROW % 5])
    return table


def write_group(file: h5py.File, name: str, table: np.ndarray, **options: object) -> None:
    """A dataset for each column."""
    for column in ("Event", "z", "gain", "good"):
        file.create_dataset(f"{name}/{column}", data=table[column], **options)


with h5py.File(HERE / "tables.h5", "w", libver="v110") as tables:
    usual = records("u8", "f4", "u1")
    write_group(tables, "narrow", records("i1", "f2", "i2"))
    write_group(tables, "big_endian", records(">u4", ">f8", ">i8"))
    write_group(tables, "floats", records("f8", "g", "f4"))
    write_group(tables, "gzip", usual, compression="gzip", shuffle=True, fletcher32=True, chunks=True)
    write_group(tables, "lzf", usual, compression="lzf")
    tables["Compound"] = records(">i2", "f8", "i4")
    tables.create_dataset("compound_lzf", data=usual, compression="lzf", chunks=(32,))
    entries = [usual["Event"], usual["z"], *usual["gain"].T, usual["good"]]
    tables["data_frame"] = np.rec.fromarrays(entries, names="event,z,gain_0,gain_1,good")

    for name, column, value in (("negative", "Event", -1), ("vast", "z", np.longdouble("1e400"))):
        spoilt = records("i1", "g", "u1")
        spoilt[column][41] = value
        tables[name] = spoilt[["Event", "z", "gain", "good"]]
    tables["matrix"] = np.zeros((2, 4))
    tables["words"] = np.zeros(1, [("event", "S4")])

with h5py.File(HERE / "version_2.h5", "w") as newer:
    newer.attrs["format_version"] = 2

# The default format has no checksums on its structure, so a test can damage that unnoticed.
with h5py.File(HERE / "unchecked.h5", "w") as unchecked:
    unchecked["t"] = usual[["Event", "z", "gain", "good"]].astype(
        [("Event", "u8"), ("z", "f4"), ("gain", "u1", (2,)), ("good", "?")]
    )

with h5py.File(HERE / "hazards.h5", "w", libver="v110") as hazards:
    for name, kind, largest in (("half", "f2", 2**11), ("single", "f4", 2**24), ("double", "f8", 2**53)):
        hazards[f"{name}/event"] = np.array([largest - 1, largest], kind)
    for entry in range(3):
        hazards[f"entries/gain_{entry}"] = [1]

    # Two collisions that a column of text separates.
    labelled = np.array([(0, "a"), (1, "a"), (0, "b"), (1, "b")], [("track", "i4"), ("file", h5py.string_dtype())])
    hazards["labelled_records"] = labelled
    hazards["labelled_group/track"] = labelled["track"]
    hazards["labelled_group/file"] = labelled["file"].astype("S1")
    hazards["labelled_group/cov"] = np.zeros((4, 2))

    # The first half of z is always there.
    hazards["sources/z"] = [1.0, 2.0]
    hazards["sources/short"] = [1.0]
    second_halves = {
        "whole": ("hazards.h5", "sources/z"),
        "lost_file": ("moved.h5", "sources/z"),
        "lost_dataset": (".", "sources/gone"),
        "shrunk": (".", "sources/short"),
        "unmapped": None,
    }
    for name, source in second_halves.items():
        layout = h5py.VirtualLayout((4,), "f8")
        layout[:2] = h5py.VirtualSource(".", "sources/z", (2,))
        if source:
            layout[2:] = h5py.VirtualSource(*source, (2,))
        hazards.create_virtual_dataset(f"{name}/z", layout)
    layout = h5py.VirtualLayout((4,), "f8")
    layout[:] = h5py.VirtualSource(".", "lost_file/z", (4,))
    hazards.create_virtual_dataset("nested/z", layout)

    hazards.create_group("frame/run7").attrs["pandas_type"] = np.bytes_("frame")
