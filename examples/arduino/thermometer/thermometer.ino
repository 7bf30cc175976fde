/* Prints the temperature of a thermistor on A0. This folder's parent is the sketchbook:
 *
 *     gmdhgen export ../recipe/models/ntc.json --layout arduino --out-dir libraries
 */
#include <ntc.h>

void setup()
{
    Serial.begin(9600);
}

void loop()
{
    ntc_input_t x[NTC_N_INPUTS];
    x[NTC_IN_ADC] = analogRead(A0);
    if (ntc_in_range_fixed(x)) {
        Serial.print(ntc_predict_fixed(x));
        Serial.println(F(" hundredths of a degree"));
    } else {
        Serial.println(F("out of range"));
    }
    delay(1000);
}
