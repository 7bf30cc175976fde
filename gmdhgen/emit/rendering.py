"""The Jinja environment over the shipped templates."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined


def render(template: str, /, **context: object) -> str:
    """Lay out a template, named by its path under `templates/`."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    root = files("gmdhgen.templates")
    return Environment(
        loader=FunctionLoader(lambda name: root.joinpath(name).read_text(encoding="utf-8")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
