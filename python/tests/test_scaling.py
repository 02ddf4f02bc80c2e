import json
import subprocess
from xml.etree import ElementTree

import pytest

from kreco.scaling import draw, main, read_results


def point(scan, vary, value, seconds):
    times = {"compute_median": seconds, "compute_lower_quartile": seconds / 2, "compute_upper_quartile": seconds * 2}
    return {"scan": scan, "vary": vary, "value": value, "events": 100, "items": 5000, **times}


def write_results(path, device, slowness=1):
    points = [
        point("strong", "threads", "1", 1 * slowness),
        point("strong", "threads", "4", 0.5 * slowness),
        point("method", "vertices.clusterizer", "density", 1),
        point("method", "vertices.clusterizer", "mixture", 10),
    ]
    path.write_text(json.dumps({"app": "vertices", "device": device, "backend": "openmp", "points": points}))
    return path


def test_machines_are_overlaid_with_their_rates_and_ideal_lines(tmp_path):
    files = [write_results(tmp_path / "a.json", "A"), write_results(tmp_path / "b.json", "B", slowness=2)]
    figure = draw([line for file in files for line in read_results(file)])
    strong, method = figure.axes
    assert [list(bars.lines[0].get_ydata()) for bars in strong.containers] == [[100, 200], [50, 100]]
    assert strong.containers[0].lines[2][0].get_segments()[0][:, 1].tolist() == [50, 200]
    ideal = [list(line.get_ydata()) for line in strong.lines if line.get_linestyle() == ":"]
    assert ideal == [[100, 400], [50, 200]]
    assert [label.get_text() for label in method.get_xticklabels()] == ["density", "mixture"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["A (openmp)", "B (openmp)"]


def test_a_measured_chain_is_drawn(tmp_path):
    study = {"app": "chain", "repeats": 1, "scans": {"size": {"vary": "events", "values": [1, 2]}}}
    (tmp_path / "chain.yaml").write_text(json.dumps({"study": study, "simulation": {"tracks": {"pileup": 2}}}))
    subprocess.run(["kreco", "scale", "chain.yaml", "--output", "results"], check=True)
    (axes,) = draw(read_results(tmp_path / "results" / "chain.json")).axes
    assert axes.get_title() == "chain: size"
    assert list(axes.containers[0].lines[0].get_xdata()) == [1, 2]


def test_the_command_draws_chosen_scans_and_keeps_labels_as_text(tmp_path):
    label = r"<b> & $\nosuch$"
    results, picture = write_results(tmp_path / "a.json", "A"), tmp_path / "new" / "plot.svg"
    assert main([str(results), "--output", str(picture), "--scan", "strong", "--label", label]) == 0
    texts = [text.strip() for text in ElementTree.parse(picture).getroot().itertext()]
    assert label in texts
    assert "vertices: strong" in texts
    assert "vertices: method" not in texts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.json"], "absent.json: No such file"),
        (["report.json"], "not a JSON file that `kreco scale` wrote"),
        (["a.json", "a.json"], "tell them apart with --label"),
        (["a.json", "--scan", "weak"], "The results have method, strong"),
        (["a.json", "--label", "x", "--label", "y"], "one --label for each"),
        (["a.json", "--output", "a.json"], "must end in .svg"),
    ],
)
def test_bad_input_is_refused(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_results(tmp_path / "a.json", "A")
    (tmp_path / "report.json").write_text('{"events": 3}')
    assert main(["--output", "plot.svg", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "plot.svg").exists()
