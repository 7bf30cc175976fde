"""Simulated lots of bridge pressure sensors, read by 24-bit converters."""

import itertools
from typing import NamedTuple

import numpy as np

from benchmarks.tasks import Rows

FULL_SCALE_KPA = 1000.0
COLDEST, HOTTEST = -20.0, 85.0
_COUNTS = 2**23


class Process(NamedTuple):
    """A product: the mean and the deviation of each trait of its sensors, and their noise."""

    means: np.ndarray
    deviations: np.ndarray
    noise: float  # of the bridge, as a share of its span

    @classmethod
    def drawn(cls, random: np.random.Generator) -> "Process":
        means, deviations = np.array(
            [
                (0.02, 0.02),  # offset, in spans
                (0.6, 0.03),  # gain, as a share of the converter's range
                (0.015, 0.003),  # curvature
                (0.0, 0.006),  # the offset's drift over half the temperature range,
                (0.002, 0.001),  # and its bow
                (-0.1, 0.006),  # the gain's drift,
                (0.012, 0.001),  # and its bow
                (0.0, 0.03),  # the thermometer's offset,
                (0.5, 0.01),  # and its gain
            ]
        ).T
        means = means * np.where(np.abs(means) < 0.5, random.uniform(0.5, 1.5, len(means)), 1)
        deviations = deviations * random.uniform(0.5, 1.5, len(means))
        return cls(means, deviations, 10 ** random.uniform(-5, -4))

    def sensor(self, random: np.random.Generator) -> "Sensor":
        return Sensor(random.normal(self.means, self.deviations), self.noise)


class Sensor(NamedTuple):
    traits: np.ndarray
    noise: float

    def rows(self, conditions: np.ndarray, random: np.random.Generator) -> Rows:
        """The bridge's and the thermometer's counts, and the true pressure."""
        offset, gain, curvature, drift, bow, gain_drift, gain_bow, t_offset, t_gain = self.traits
        t = (2 * conditions[:, 0] - COLDEST - HOTTEST) / (HOTTEST - COLDEST)
        p = conditions[:, 1] / FULL_SCALE_KPA
        span = 1 + gain_drift * t + gain_bow * t * t
        bridge = offset + drift * t + bow * t * t + span * p / (1 + curvature * p)
        bridge += random.normal(0, self.noise, len(p))
        warmth = t_gain * (t + t_offset - 0.04 * t * t) + random.normal(0, self.noise, len(p))
        return Rows(np.round(_COUNTS * np.column_stack([gain * bridge, warmth])), conditions[:, 1])


def grid(temperatures: int, pressures: int) -> np.ndarray:
    axes = np.linspace(COLDEST, HOTTEST, temperatures), np.linspace(0, FULL_SCALE_KPA, pressures)
    return np.array(list(itertools.product(*axes)))


def anywhere(count: int, random: np.random.Generator) -> np.ndarray:
    return random.uniform([COLDEST, 0], [HOTTEST, FULL_SCALE_KPA], (count, 2))


def lot_columns(units: list[Rows], first_serial: int = 1) -> dict[str, np.ndarray]:
    serials = [f"S{number:03d}" for number, unit in enumerate(units, first_serial) for _ in unit.y]
    x, y = (np.concatenate(parts) for parts in zip(*units, strict=True))
    return {"serial": np.array(serials), "p_raw": x[:, 0], "t_raw": x[:, 1], "p_kpa": y}
