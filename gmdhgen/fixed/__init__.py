"""From a function of real numbers to a Program of integers."""
