"""Polynomial networks: their searches and their lowering to a Program."""
