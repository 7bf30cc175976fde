/* Decides whether airing a cellar would dry it, and prints what it went by. */
#include <stdio.h>

#include "air.h"

typedef struct {
    float dew_c, g_per_m3, g_per_kg;
} moist_air;

static moist_air measured(float t_c, float rh, float kpa)
{
    moist_air a;

    air_eval(t_c, rh, kpa, &a.dew_c, &a.g_per_m3, &a.g_per_kg);
    return a;
}

int main(void)
{
    const moist_air inside = measured(14.0f, 80.0f, 100.0f);
    const moist_air outside = measured(26.0f, 55.0f, 100.0f);

    printf("dew point: %.1f inside, %.1f outside\n", (double)inside.dew_c, (double)outside.dew_c);
    printf("fan %s\n", (outside.g_per_kg < inside.g_per_kg) ? "on" : "off");
    return 0;
}
