/* Firmware that calls the model in place of the formula. The volatile variables stand for the
 * sensors and the display. */
#include "wet_bulb.h"

volatile float air_c = 30.0f, humidity_pct = 50.0f, pressure_kpa = 101.3f;
volatile float shown_c;

int main(void)
{
    shown_c = wet_bulb_eval(air_c, humidity_pct, pressure_kpa);
    return 0;
}
