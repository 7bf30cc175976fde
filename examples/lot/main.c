/* Loads this unit's calibration from EEPROM, prints one pressure on the serial port, and halts. */
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>

#include "sensor.h"

static void print(const char *text)
{
    while (*text) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text++;
    }
}

int main(void)
{
    /* In place of a converter: the first row of unit.test.csv. */
    const float p_raw = 3698279.0f, t_raw = 3935721.0f;
    sensor_coefficients calibration;
    uint8_t blob[SENSOR_BLOB_BYTES];
    char digits[16];

    UCSR0A = _BV(U2X0);
    UBRR0 = 16; /* 115200 baud at 16 MHz */
    UCSR0B = _BV(TXEN0);

    eeprom_read_block(blob, (const void *)0, sizeof blob);
    const enum sensor_load_status status = sensor_load(&calibration, blob, sizeof blob);
    if (status == SENSOR_LOAD_OK) {
        print(dtostrf(sensor_eval_with(&calibration, p_raw, t_raw), 0, 3, digits));
        print(" kPa\n");
    } else {
        print(status == SENSOR_LOAD_ERASED ? "not calibrated\n" : "bad calibration\n");
    }

    cli();
    sleep_mode();
    return 0;
}
