"""Random jobs with default flags, and a check of all that is said of their C."""
