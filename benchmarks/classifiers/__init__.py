"""Classifiers on seven public tables: against Weka, score by score, and beside emlearn."""
