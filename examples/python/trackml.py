"""Turns the pixel hits of TrackML events into a CSV dataset for kreco-candidates and kreco derive.

Usage: trackml.py NEW_FOLDER PREFIX..., where PREFIX-hits.csv, PREFIX-truth.csv and PREFIX-particles.csv are one event.
"""

import csv
import math
import sys
from collections.abc import Sequence
from pathlib import Path

Row = dict[str, float]

BARREL = 8
PIXEL_VOLUMES = (7, BARREL, 9)
CM_PER_MM = 0.1


def read(path: str) -> list[dict[str, str]]:
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def write(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def perigee(particle: dict[str, str]) -> Row:
    """Along a straight line, which is close enough for the particles that start near the beam."""
    x, y, z = (float(particle[name]) * CM_PER_MM for name in ("vx", "vy", "vz"))
    px, py, pz = (float(particle[name]) for name in ("px", "py", "pz"))
    pt = math.hypot(px, py)
    return {
        "phi": math.atan2(py, px),
        "d0": (x * py - y * px) / pt,
        "q_over_pt": float(particle["q"]) / pt,
        "cot_theta": pz / pt,
        "z0": z - (x * px + y * py) * pz / pt**2,
    }


def axes(volume: int, x: float, y: float) -> Row:
    """u runs round the beam, and v along it in the barrel or outwards on a disk."""
    cos, sin = x / math.hypot(x, y), y / math.hypot(x, y)
    v = (0.0, 0.0, 1.0) if volume == BARREL else (cos, sin, 0.0)
    return {"u_0": -sin, "u_1": cos, "u_2": 0.0, "v_0": v[0], "v_1": v[1], "v_2": v[2]}


def convert(folder: Path, prefixes: Sequence[str]) -> None:
    hits: list[Row] = []
    truth: list[Row] = []
    modules: dict[int, Row] = {}
    for event, prefix in enumerate(prefixes):
        particles = read(f"{prefix}-particles.csv")
        truth += [{"event": event, "track": int(row["particle_id"]), **perigee(row)} for row in particles]
        owner = {row["hit_id"]: int(row["particle_id"]) or -1 for row in read(f"{prefix}-truth.csv")}
        for hit in read(f"{prefix}-hits.csv"):
            volume = int(hit["volume_id"])
            if volume not in PIXEL_VOLUMES:
                continue
            layer = 100 * volume + int(hit["layer_id"])
            module = 10_000 * layer + int(hit["module_id"])
            place = {name: float(hit[name]) * CM_PER_MM for name in "xyz"}
            modules.setdefault(module, {"module": module, "layer": layer, **axes(volume, place["x"], place["y"])})
            ids = {"event": event, "hit": int(hit["hit_id"]), "module": module, "true_track": owner[hit["hit_id"]]}
            hits.append({**ids, **place})
    folder.mkdir()
    for name, rows in (("hits", hits), ("truth", truth), ("modules", list(modules.values()))):
        write(folder / f"{name}.csv", rows)


if __name__ == "__main__":
    if len(sys.argv) < 3 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), sys.argv[2:])
