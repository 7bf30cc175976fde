/* Prints the self-test's verdict and one dew point on the serial port, and halts. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>

#include "dew.h"
#include "dew_self_test.h"

static void print(const char *text)
{
    while (*text) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text++;
    }
}

int main(void)
{
    char digits[16];

    UCSR0A = _BV(U2X0);
    UBRR0 = 16; /* 115200 baud at 16 MHz */
    UCSR0B = _BV(TXEN0);

    print(dew_self_test() == 0 ? "self-test passed\n" : "self-test FAILED\n");
    print("dew point ");
    print(dtostrf(dew_eval(25.0f, 60.0f), 0, 2, digits));
    print(" degC\n");

    cli();
    sleep_mode();
    return 0;
}
