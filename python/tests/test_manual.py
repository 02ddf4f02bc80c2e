"""The examples in the manual run as they stand, in order and in one folder."""

import re
import runpy
import subprocess
from pathlib import Path

import awkward as ak
import pytest
import uproot
import yaml

import kreco
from kreco.root import from_root

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    return "".join(blocks)


def test_from_root_to_a_plot():
    subprocess.run(["bash", "-ec", examples("root.md", "sh")], check=True)
    assert Path("vertices.png").stat().st_size > 0
    names = {}
    exec(examples("root.md", "python"), names)
    assert names["found"]["vertices"]["z"].size > 100


def test_the_mapping_for_the_track_fit(samples):
    simulated, result = samples["tracks"]
    data = kreco.read(simulated, library="ak")
    hits, links, modules = data["hits"], data["candidates"], data["modules"]
    hits = hits[ak.argsort(hits.hit)]
    links = links[ak.argsort(links.track * 1000 + links.order)]
    names = {"x": "x", "y": "y", "z": "z", "module": "module", "uu": "var_u", "vv": "var_v"}
    events = {f"pix_{branch}": hits[column] for branch, column in names.items()}
    events["trk_hitIdx"] = ak.unflatten(links.hit, ak.flatten(ak.run_lengths(links.track)), axis=1)
    geometry = {axis + letter: modules[axis][:, k] for axis in "uv" for k, letter in enumerate("xyz")}
    with uproot.recreate("hits.root") as file:
        file.mkrntuple("Events", events)
        file.mkrntuple("Geometry", {"id": modules.module, "x_over_x0": modules.material, **geometry})
    from_root("hits.root", "hits.h5", yaml.safe_load(examples("root.md", "yaml")))
    assert kreco.run("tracks", "hits.h5")["tracks"]["z0"].tolist() == kreco.read(result)["tracks"]["z0"].tolist()


def test_the_example_of_a_scan(monkeypatch):
    monkeypatch.setattr("sys.argv", ["scan.py", "scan.png"])
    counts = runpy.run_path(DOCS.parent / "examples/python/scan.py")["counts"].mean(axis=1)
    assert counts.max() > 20
    assert counts[-1] != counts[0]
    assert Path("scan.png").stat().st_size > 0


@pytest.mark.filterwarnings("error::kreco.KrecoWarning")
def test_the_python_page():
    names = {}
    exec(examples("python.md", "python"), names)
    assert names["figures"]["efficiency"] > 0.5
