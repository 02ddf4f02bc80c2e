"""What a call from Python costs beside its compute, for vertices at pile-up 50. Usage: python_calls.py [ROUNDS]

Each figure is the best of the rounds, which take turns. The status is 1 if any two ways give different bits.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import kreco

EVENTS = 1000
SCAN = np.linspace(0.03, 0.1, 20)


def scan_point(app: kreco.App, eps: float, tracks: dict[str, Any]) -> kreco.Dataset:
    result = app.with_settings({"vertices.eps": eps}).run({"tracks": tracks})
    del result["track_vertex"]  # a scan keeps little of each point
    return result


def measure(threads: int | None, rounds: int) -> bool:
    tracks = kreco.simulate("vertices", {"simulation.vertices.pileup": 50}, events=EVENTS)["tracks"]
    starts = np.flatnonzero(np.diff(tracks["event"])) + 1
    pieces = {name: np.split(column, starts) for name, column in tracks.items()}
    singles = [{"tracks": {name: pieces[name][event] for name in tracks}} for event in range(EVENTS)]
    app = kreco.App("vertices", threads=threads)
    ways: dict[str, Callable[[], list[kreco.Dataset]]] = {
        "one call": lambda: [app.run({"tracks": tracks})],
        "a call for each event": lambda: [app.run(single) for single in singles],
        f"a scan of {len(SCAN)} settings": lambda: [scan_point(app, eps, tracks) for eps in SCAN],
    }

    best = dict.fromkeys(ways, (np.inf, np.inf))
    for _ in range(rounds):
        for name, way in ways.items():
            start = time.perf_counter()
            results = way()
            seconds = time.perf_counter() - start
            best[name] = min(best[name], (seconds, sum(result.report["compute_seconds"] for result in results)))
            del results

    (whole,), parts = ways["one call"](), ways["a call for each event"]()
    print(f"{EVENTS} events, {len(tracks['event']):,} tracks; {kreco.backend()}, threads: {whole.report['threads']}")
    for name, (seconds, compute) in best.items():
        print(f"  {name:24}{1000 * seconds:8.1f} ms, {seconds / compute:.2f} times its compute")
    print(f"  event by event takes {best['a call for each event'][0] / best['one call'][0]:.2f} times one call")
    return have_same_bits(whole, parts)


def have_same_bits(whole: dict[str, Any], parts: list[kreco.Dataset]) -> bool:
    return all(
        values.tobytes() == b"".join(part[name][column].tobytes() for part in parts)
        for name, table in whole.items()
        for column, values in table.items()
    )


if __name__ == "__main__":
    agreements = [measure(threads, int(sys.argv[1]) if sys.argv[1:] else 15) for threads in (1, None)]
    print("The bits are the same" if all(agreements) else "The bits differ")
    sys.exit(0 if all(agreements) else 1)
