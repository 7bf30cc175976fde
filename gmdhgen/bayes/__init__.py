"""Bayesian network classifiers: their learning, and their integer tables."""
