"""Everyday firmware jobs, and the conventional tables for them."""
