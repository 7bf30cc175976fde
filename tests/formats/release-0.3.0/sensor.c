#include <math.h>

float gauge(float ohms)
{
    return logf(ohms) / logf(10.0f);
}
