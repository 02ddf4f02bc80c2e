"""Makes up the files of a test beam, for the walk in docs/own_calorimeter.md.

Usage: beam_files.py NEW_FOLDER. The module has 5 x 5 cells, and its 14-bit digitiser takes 32 samples, 4 ns apart, of
negative pulses. It is not locked to the beam.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

EVENTS = 200
PITCH = 2.2  # cm
ENERGY = 50  # GeV
COUNTS_PER_GEV = 200


def main(folder: Path) -> None:
    rng = np.random.default_rng(1)
    x, y = (PITCH * (index - 2) for index in np.divmod(np.arange(25), 5))
    pedestal = rng.normal(15000, 50, (len(x), 1))

    impact = rng.uniform(-2 * PITCH, 2 * PITCH, (2, EVENTS, 1))
    profile = np.exp(-np.hypot(x - impact[0], y - impact[1]))
    amplitude = COUNTS_PER_GEV * ENERGY * profile / profile.sum(axis=1, keepdims=True)
    since_peak = 4 * (np.arange(32) - 12) - rng.uniform(-4, 4, (EVENTS, 1, 1))
    age = np.maximum(1 + since_peak / 13, 0)
    pulses = amplitude[..., np.newaxis] * (age * np.exp(1 - age)) ** 3

    folder.mkdir()
    pd.DataFrame({"channel": range(len(x)), "x": x, "y": y, "z": 300}).to_csv(folder / "channels.csv", index=False)
    event, channel = np.divmod(np.arange(EVENTS * len(x)), len(x))
    for name, signal in (("digis", pulses), ("pedestal_digis", 0 * pulses)):
        adc = np.rint(rng.normal(pedestal - signal, 4)).astype(int).reshape(len(event), -1)
        columns = {"event": event, "channel": channel} | {f"adc_{i}": counts for i, counts in enumerate(adc.T)}
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
