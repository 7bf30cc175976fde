"""Interval arithmetic and bisection: the proof of a bound on a formula's largest error."""
