"""Judging candidate models: errors, criteria, validation and choice."""
