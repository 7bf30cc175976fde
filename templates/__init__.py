"""Jinja templates, installed as gmdhgen.templates."""
