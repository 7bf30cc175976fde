#include <cstdio>

#include "ntc.h"

int main()
{
    const float reading[NTC_N_INPUTS] = {512.0f};
    std::printf("air %.2f degC\n", ntc_predict(reading));
}
