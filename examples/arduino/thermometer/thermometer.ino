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
    float x[NTC_N_INPUTS];
    x[NTC_IN_ADC] = analogRead(A0);
    if (ntc_in_range(x)) {
        Serial.println(ntc_predict(x));
    } else {
        Serial.println(F("out of range"));
    }
    delay(1000);
}
