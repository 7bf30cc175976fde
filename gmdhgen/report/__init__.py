"""The HTML report: plots and their page."""
