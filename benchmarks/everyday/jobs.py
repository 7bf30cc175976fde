"""Whole numbers in, a scaled whole number out, and a limit on the largest error."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Job(NamedTuple):
    formula: Callable
    ranges: dict  # of each input, ends included
    scale: float  # what one count of the output is worth
    limit: float  # in the output's units

    @property
    def types(self):
        """Of each input, as firmware would hold it."""
        return {
            name: "int16" if high < 2**15 else "uint16" for name, (_, high) in self.ranges.items()
        }

    def inputs(self):
        axes = [np.arange(low, high + 1) for low, high in self.ranges.values()]
        return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))

    def answers(self, x):
        return self.formula(*x.T.astype(float))

    def table(self):
        """A row for every input."""
        x = self.inputs()
        return {**dict(zip(self.ranges, x.T, strict=True)), "y": self.answers(x)}

    def options(self):
        scales = dict.fromkeys(self.ranges, 1) | {"y": self.scale}
        return {"ranges": self.ranges, "scales": scales, "max_abs_error": self.limit}


def ntc(adc):
    """A 10 kOhm thermistor under a 10 kOhm pull-up, by Steinhart-Hart, in degrees Celsius."""
    log_r = np.log(1e4 * adc / (4096 - adc))
    return 1 / (1.129148e-3 + 2.34125e-4 * log_r + 8.76741e-8 * log_r**3) - 273.15


def charge(mv, t_c):
    """A made-up cell's state of charge in percent. It never falls as the voltage rises."""
    v = (mv - 3000) / 1200
    v = v + (25 - t_c) * 0.003 * v * (1 - v)
    curve = lambda v: 0.5 * v**2 + 0.5 / (1 + np.exp(-(v - 0.64) * 18))  # noqa: E731
    return 100 * (curve(v) - curve(0.0)) / (curve(1.0) - curve(0.0))


def spark(rpm_16, load):
    """A made-up ignition map of 8 by 8 cells, linear between them, in degrees."""
    i, j = np.arange(8)[:, None], np.arange(8)
    cells = (
        np.round(
            2 * (np.minimum(10 + 7.9 * i, 38) - 2.8 * np.maximum(j - 3, 0) + np.sin(7 * i * j + i))
        )
        / 2
    )
    u, v = rpm_16 / 64, load / 32
    a, b = np.minimum(u.astype(int), 6), np.minimum(v.astype(int), 6)
    u, v = u - a, v - b
    return (1 - u) * ((1 - v) * cells[a, b] + v * cells[a, b + 1]) + u * (
        (1 - v) * cells[a + 1, b] + v * cells[a + 1, b + 1]
    )


def dew_point(t_deci, rh_half):
    """Magnus's formula, from tenths of a degree and half percents."""
    g = np.log(rh_half / 200) + 17.62 * t_deci / (2431.2 + t_deci)
    return 243.12 * g / (17.62 - g)


JOBS = {
    "ntc": Job(ntc, {"adc": (136, 3977)}, 0.01, 0.1),
    "altitude": Job(
        lambda pa_2: 44330 * (1 - (pa_2 / 50662.5) ** 0.190295), {"pa_2": (25000, 55000)}, 0.25, 0.5
    ),
    "orifice": Job(lambda dp: 100 * np.sqrt(dp / 4095), {"dp": (0, 4095)}, 0.01, 0.25),
    "sine": Job(
        lambda phase: np.sin(phase * np.pi / 32768), {"phase": (0, 16384)}, 1 / 32000, 1e-4
    ),
    "charge": Job(charge, {"mv": (3000, 4200), "t_c": (-20, 60)}, 0.01, 0.5),
    "spark": Job(spark, {"rpm_16": (0, 447), "load": (0, 223)}, 0.01, 0.1),
    "torque": Job(
        lambda rpm_16, dv: np.minimum(120, 46.875 * dv / np.maximum(rpm_16, 1)),
        {"rpm_16": (0, 560), "dv": (360, 560)},
        0.01,
        1.0,
    ),
    "dew_point": Job(dew_point, {"t_deci": (-100, 500), "rh_half": (20, 200)}, 0.01, 0.1),
}
