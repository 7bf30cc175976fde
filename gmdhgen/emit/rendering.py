"""The Jinja environment over the shipped templates, and over a user's own."""

import marshal
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

import jinja2
from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateNotFound,
)

from gmdhgen.cache import cached_by
from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.files import PathLike

SHIPPED = Path(str(files("gmdhgen.templates")))
_EXPORTED = ("c", "arduino")

# These hold for a whole export, so that no emitter has to pass them on.
_own_folder: ContextVar[Path | None] = ContextVar("own_folder", default=None)
_shared: ContextVar[Mapping[str, object] | None] = ContextVar("shared", default=None)

_Value = TypeVar("_Value")


def render(template: str, /, **context: object) -> str:
    """Lay out a template, named by its path under `templates/`."""
    folder = _own_folder.get()
    try:
        return _environment(folder).get_template(template).render(_shared.get() or {}, **context)
    except Exception as error:
        if folder is None:
            raise
        raise GmdhgenError(_fault(error, folder)) from error


@contextmanager
def shared_context(context: Mapping[str, object]) -> Iterator[None]:
    """Every template that is rendered meanwhile also sees these names."""
    yield from _setting(_shared, context)


@contextmanager
def own_templates(folder: PathLike | None) -> Iterator[None]:
    """Meanwhile, a template in `folder` stands in for the shipped one of the same path."""
    own = None if folder is None else Path(folder)
    check_templates(own)
    yield from _setting(_own_folder, own and own.absolute())


def template_files(folder: Path | None) -> list[Path]:
    """All that an export may read. The user's folders are listed too, as they can gain a file."""
    own = [] if folder is None else [folder, *_visible(folder)]
    return [*own, *(SHIPPED / name for name in _exported_names())]


def _setting(variable: ContextVar[_Value], value: _Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _exported_names() -> list[str]:
    return sorted(
        f"{part}/{path.name}" for part in _EXPORTED for path in (SHIPPED / part).iterdir()
    )


def _visible(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def check_templates(folder: Path | None) -> None:
    """A misspelt template would otherwise be passed over in silence."""
    if folder is None:
        return
    if not folder.is_dir():
        raise GmdhgenError(f"{folder}: no such folder of templates")
    known = _exported_names()
    for path in _visible(folder):
        name = path.relative_to(folder).as_posix()
        if path.suffix == ".j2" and name not in known and not path.name.startswith("_"):
            raise GmdhgenError(f"{path}: overrides no template; {suggestion(name, known)}")


def _fault(error: Exception, folder: Path) -> str:
    """Jinja puts a frame in the traceback for each template line that was running."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]
    place = f"{own[-1].filename}: line {own[-1].lineno}: " if own else ""
    if isinstance(error, TemplateNotFound):
        return f"{place}no template {error.name!r}"
    return f"{place}{error}" if own or isinstance(error, GmdhgenError) else f"{folder}: {error}"


class _OwnLoader(FileSystemLoader):
    def get_source(self, environment: Environment, template: str):  # type: ignore[no-untyped-def]
        try:
            return super().get_source(environment, template)
        except UnicodeDecodeError:
            path = Path(self.searchpath[0], template)
            raise GmdhgenError(f"{path}: not UTF-8 text") from None


class _Environment(Environment):
    def compile(self, source, name=None, *more, **named):  # type: ignore[no-untyped-def]
        """Compiling takes far longer than rendering, so it is kept for the next command."""
        compiled = partial(super().compile, source, name, *more, **named)
        key = "template", jinja2.__version__, source, name, more, named
        return marshal.loads(cached_by(key, lambda: marshal.dumps(compiled())))


@cache
def _environment(folder: Path | None) -> Environment:
    shipped = FileSystemLoader(SHIPPED)
    loaders: list[BaseLoader] = [shipped, PrefixLoader({"gmdhgen": shipped})]
    if folder is not None:
        loaders.insert(0, _OwnLoader(folder, encoding="utf-8-sig"))
    return _Environment(
        loader=ChoiceLoader(loaders),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # A command runs each template about once.
        optimized=False,
        # A cached template would hide an override that was added since.
        cache_size=400 if folder is None else 0,
    )
