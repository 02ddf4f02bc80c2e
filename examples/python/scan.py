"""From a ROOT file of tracks to a plot of how the vertices depend on the clustering radius.

Usage: scan.py PLOT.png [NTUPLE.root]. Without a file it simulates one, with the branches that BRANCHES names.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import awkward as ak
import matplotlib.pyplot as plt
import numpy as np
import uproot

import kreco

BRANCHES = {"z0": "trk_z0", "z0_error": "trk_z0_err", "pt": "trk_pt"}  # in cm and GeV


def read_tracks(ntuple: Path) -> dict[str, ak.Array]:
    """Each entry's lists are one event."""
    with uproot.open(ntuple) as file:
        tracks = {column: file["Events"][branch].array() for column, branch in BRANCHES.items()}
    return tracks | {"track": ak.local_index(tracks["z0"])}


def simulated_tracks() -> dict[str, ak.Array]:
    tracks = kreco.simulate("vertices", events=100, library="ak")["tracks"]
    with TemporaryDirectory() as folder:
        with uproot.recreate(ntuple := Path(folder, "ntuple.root")) as file:
            file["Events"] = {branch: tracks[column] for column, branch in BRANCHES.items()}
        return read_tracks(ntuple)


tracks = read_tracks(Path(sys.argv[2])) if len(sys.argv) > 2 else simulated_tracks()
finder = kreco.App("vertices")
radii = np.geomspace(0.005, 0.5, 15)
found = [finder.with_settings({"vertices.eps": eps}).run({"tracks": tracks}, library="ak") for eps in radii]
counts = np.array([ak.num(result["vertices"]) for result in found])

figure, axes = plt.subplots(layout="constrained")
axes.errorbar(radii, counts.mean(axis=1), counts.std(axis=1) / np.sqrt(counts.shape[1]), marker="o")
axes.set(xscale="log", xlabel="vertices.eps (cm)", ylabel="vertices in an event")
figure.savefig(sys.argv[1])
