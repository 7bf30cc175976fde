"""Three properties of moist air, from what a BME280 or an SHT4x with a barometer measures."""

from math import exp, log


def air(t_c, rh, kpa):
    """Over water, by Magnus's formula with Alduchov and Eskridge's constants."""
    gamma = log(rh / 100) + 17.625 * t_c / (243.04 + t_c)
    vapour_kpa, kelvin = 0.61094 * exp(gamma), t_c + 273.15
    mixing = 0.62198 * vapour_kpa / (kpa - vapour_kpa)
    return {
        "dew_c": 243.04 * gamma / (17.625 - gamma),
        "g_per_m3": 1e6 * vapour_kpa / (461.5 * kelvin),
        "g_per_kg": 1000 * mixing,
    }
