import json
import subprocess
from pathlib import Path

import pytest

from kreco.plots.command import main
from kreco.scores import draw, read_score


def write_score(name, rate, version=1, correct=True):
    entry = {"events_per_second": rate, "lower_quartile": 1, "best": 99, "correct": True}
    score = {
        "score": rate if correct else None,
        "workloads_version": version,
        "workloads": {"ecal": entry, "dedx": {**entry, "correct": correct}},
        "machine": {"cpu": "EPYC", "card": None},
    }
    Path(name).write_text(json.dumps(score))
    return Path(name)


def test_scores_are_drawn_with_their_ratios_to_the_first():
    figure = draw([read_score(write_score("a.json", 10)), read_score(write_score("b.json", 25, correct=False), "B")])
    (axes,) = figure.axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["ecal", "dedx", "score"]
    assert [bar.get_width() for bar in axes.patches] == [10, 10, 10, 25, 25]
    assert [text.get_text() for text in axes.texts] == ["10", "10", "10", "25 (2.50x)", "WRONG"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["EPYC (a)", "B"]


def test_a_measured_score_is_drawn():
    subprocess.run(["kreco", "score", "--workload", "tracks", "--seconds", "1e-9", "--output", "a.json"], check=True)
    assert main(["score", "a.json", "--output", "a.svg", "--label", r"$\nosuch$"]) == 0
    assert r"$\nosuch$" in Path("a.svg").read_text()


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("newer.json", "versions 1 and 2 cannot be compared"),
        ("checked.json", "no rates to draw"),
        ("report.json", "not a JSON file that `kreco score` wrote"),
    ],
)
def test_what_cannot_be_compared_is_refused(capsys, other, message):
    write_score("a.json", 10)
    write_score("newer.json", 10, version=2)
    write_score("checked.json", None)
    Path("report.json").write_text('{"workloads": 3}')
    assert main(["score", "a.json", other, "--output", "plot.svg"]) == 2
    assert message in capsys.readouterr().err
    assert not Path("plot.svg").exists()
