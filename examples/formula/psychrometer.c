/* The wet-bulb temperature of air. The psychrometer equation cannot be solved for it, so this
 * takes Newton steps, each with an exponential: slow on a chip with no FPU. */
#include <math.h>

#define PSYCHROMETER_PER_K 6.62e-4f

/* The Magnus formula, over water. */
static float saturation_kpa(float t_c)
{
    return 0.6112f * expf(17.62f * t_c / (243.12f + t_c));
}

float wet_bulb_c(float t_c, float rh_pct, float p_kpa)
{
    const float vapour_kpa = 0.01f * rh_pct * saturation_kpa(t_c);
    const float kpa_per_k = PSYCHROMETER_PER_K * p_kpa;
    float wet_c = t_c, step;
    do {
        const float wet_kpa = saturation_kpa(wet_c);
        const float slope = wet_kpa * (17.62f * 243.12f) / ((243.12f + wet_c) * (243.12f + wet_c));
        step = (wet_kpa - kpa_per_k * (t_c - wet_c) - vapour_kpa) / (slope + kpa_per_k);
        wet_c -= step;
    } while (fabsf(step) > 0.05f);
    return wet_c;
}
