"""The wet-bulb temperature of air, from the psychrometer equation."""

import math

from scipy.optimize import brentq

PSYCHROMETER_PER_K = 6.62e-4


def saturation_kpa(t_c):
    """The Magnus formula, over water."""
    return 0.6112 * math.exp(17.62 * t_c / (243.12 + t_c))


def wet_bulb_c(t_c, rh_pct, p_kpa):
    vapour_kpa = rh_pct / 100 * saturation_kpa(t_c)

    def excess_kpa(wet_c):
        return saturation_kpa(wet_c) - PSYCHROMETER_PER_K * p_kpa * (t_c - wet_c) - vapour_kpa

    return brentq(excess_kpa, -60, t_c + 1)
