"""The parts of `error_per_cycle`: running the methods, and keeping and showing the results."""
