#include <stdio.h>

#include "dew.h"
#include "ntc.h"

int main(void)
{
    const float reading[NTC_N_INPUTS] = {512.0f};
    float air[DEW_N_INPUTS];

    air[DEW_IN_T_C] = ntc_predict(reading);
    air[DEW_IN_RH] = 60.0f;
    printf("air %.2f degC, dew point %.2f degC\n", air[DEW_IN_T_C], dew_predict(air));
    return 0;
}
