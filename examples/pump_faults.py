"""Writes pump_faults.csv: simulated readings of a water pump, which is rarely at fault."""

import csv
from pathlib import Path

import numpy as np

STATES = ("ok", "worn bearing", "cavitation", "dry run")
SPEEDS = {"eco": 0.6, "normal": 0.8, "boost": 1.0}


def readings(rows: int, seed: int) -> dict[str, list[object]]:
    random = np.random.default_rng(seed)
    state = random.choice(STATES, rows, p=[0.91, 0.04, 0.03, 0.02])
    mode = random.choice(list(SPEEDS), rows)
    speed = np.array([SPEEDS[each] for each in mode])
    worn, cavitating, dry = ((state == each) * random.uniform(0.5, 1, rows) for each in STATES[1:])

    def noisy(value: np.ndarray, deviation: float, digits: int) -> list[object]:
        return (value + random.normal(0, deviation, rows)).round(digits).tolist()

    ambient = random.uniform(5, 35, rows)
    columns = {
        "mode": mode.tolist(),
        "vibration_mm_s": noisy(speed * (2.5 + 2.4 * worn + 1.6 * cavitating), 0.25, 2),
        "current_a": noisy(speed**2 * (6 + 0.5 * worn - 0.6 * cavitating - 3 * dry), 0.2, 2),
        "pressure_kpa": noisy(speed**2 * (400 - 130 * cavitating - 300 * dry), 14, 1),
        "bearing_c": noisy(30 + 0.3 * ambient + 15 * speed + 16 * worn + 8 * dry, 2, 1),
        "ambient_c": noisy(ambient, 0.2, 1),
        "state": state.tolist(),
    }
    for row in np.flatnonzero(random.random(rows) < 0.01):
        columns["bearing_c"][row] = ""
    return columns


if __name__ == "__main__":
    table = readings(4000, seed=0)
    with Path(__file__).with_suffix(".csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([table, *zip(*table.values(), strict=True)])
