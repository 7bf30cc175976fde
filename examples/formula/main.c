/* Firmware that calls the model in place of the formula. The volatile variables stand for the
 * sensors and the display. */
#include "wet_bulb.h"

volatile float air_c = 30.0f, humidity_pct = 50.0f, pressure_kpa = 101.3f;
volatile float shown_c;

int main(void)
{
    float x[WET_BULB_N_INPUTS];
    x[WET_BULB_IN_T_C] = air_c;
    x[WET_BULB_IN_RH_PCT] = humidity_pct;
    x[WET_BULB_IN_P_KPA] = pressure_kpa;
    if (!wet_bulb_in_range(x)) return 1;
    shown_c = wet_bulb_predict(x);
    return 0;
}
