"""Fit, export and verify: the only code that knows all the parts."""
