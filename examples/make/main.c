#include <stdio.h>

#include "dew.h"
#include "ntc.h"

int main(void)
{
    const float t_c = (float)ntc_eval(512) * NTC_OUTPUT_SCALE;

    printf("air %.2f degC, dew point %.2f degC\n", t_c, dew_eval(t_c, 60.0f));
    return 0;
}
