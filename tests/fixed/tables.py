"""Sensors with known laws, and the options that fix their integers."""

import numpy as np

from tests.support import write_table


def chill(path, rows=2500, seed=0, reach=1.0):
    """Inputs and an output of both signs. `noise` has no bearing on the output."""
    random = np.random.default_rng(seed)
    t, wind, noise = random.uniform(-reach, reach, (3, rows)) * [[40], [8], [1]]
    felt = t - 9 * np.tanh(wind / 9) * (1 - t / 70) + t**2 / 300
    return write_table(path, t_c=t, wind=wind, noise=noise, felt_c=felt)


def pressure_of(bridge, die):
    strain, warmth = bridge / 2**23, (die - 2048) / 2048
    return 400 * strain * (1 + 0.03 * warmth) - 9 * strain**2 + 5 * warmth + 1.5 * warmth**2


def bridge(path, rows=2500, seed=0):
    """A signed 24-bit converter, and a 12-bit one for the die's temperature."""
    random = np.random.default_rng(seed)
    raw, die = random.integers(-(2**23), 2**23, rows), random.integers(0, 4096, rows)
    return write_table(path, raw=raw, die=die, kpa=pressure_of(raw, die))


def celsius_of(adc):
    return 1 / (1 / 298.15 + np.log(adc / (4096 - adc)) / 3950) - 273.15


def thermistor(path):
    adc = np.arange(600, 3501)
    return write_table(path, adc=adc, t_c=celsius_of(adc))


OPTIONS = {
    chill: {
        "ranges": {"t_c": (-40, 40), "wind": (-8, 8), "noise": (-1, 1)},
        "scales": {"t_c": 0.01, "wind": 2**-8},
        "max_rrse": "0.5%",
    },
    bridge: {
        "ranges": {"raw": (-(2**23), 2**23 - 1), "die": (0, 4095)},
        "scales": {"kpa": 0.01},
        "max_abs_error": 0.25,
    },
    thermistor: {"ranges": {"adc": (600, 3500)}, "scales": {"t_c": 0.01}, "max_abs_error": 0.1},
}
