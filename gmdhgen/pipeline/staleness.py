"""Whether a model still matches its table or formula. Its file has their digest, but no path."""

import os
import warnings
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from gmdhgen.data.model_rows import model_rows, no_outputs_text
from gmdhgen.data.sources import open_table
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.files import read_bytes
from gmdhgen.formula.source import Source, formula_in
from gmdhgen.model.file import ModelFile
from gmdhgen.options import Reading
from gmdhgen.recipe import Settings, find_recipe, read_recipe

_DOUBT = "if that is its table, and was read without flags such as --missing, fit it again"


def difference(model: ModelFile, table: Table) -> str | None:
    """How the table differs from the one that the model was fitted to, if it does."""
    try:
        with warnings.catch_warnings(action="ignore", category=GmdhgenWarning):
            rows = model_rows(table, model.signature)
    except GmdhgenError as error:
        return str(error).removeprefix(f"{table.label}: ")
    if rows.y is None:
        return no_outputs_text(table, model.signature)
    if len(rows.y) != model.table.rows:
        return f"the table has {len(rows.y)} rows, and the fit had {model.table.rows}"
    if not rows.have_digest(model.table.digest, model.signature):
        return "the numbers or their order differ from those of the fit"
    return None


def is_stale(
    model: ModelFile, path: Path, reading: Reading, named: Path | Source | None = None
) -> bool | None:
    """Warns if the model at `path` has fallen behind its table. None if no table is found."""
    source = named if isinstance(named, Source) else formula_in(named)
    if source or (model.formula and not model.unit and named is None):
        return _is_behind_formula(model, path, source)
    known = open_table(named, reading) if isinstance(named, Path) else None
    try:
        known = known or _recipe_table(path)
    except GmdhgenError as error:
        _warn(f"cannot tell whether {path} matches its table: {error}")
        return None
    table = known or _namesake(model, path, reading)
    if table is None:
        return None
    if cause := difference(model, table):
        advice = "fit it again" if known else _DOUBT
        _warn(f"{path} no longer matches {table.label} ({cause}); {advice}")
    return cause is not None


def formula_difference(model: ModelFile, source: Source) -> str | None:
    """From the digest of its file alone: the formula is not run."""
    if model.formula is None or model.formula.digest is None:
        return "the model was not fitted to a formula in a file"
    if source.function != model.formula.function:
        return f"the fit was to the function {model.formula.function!r}"
    return None if source.digest() == model.formula.digest else "the file has changed"


def _is_behind_formula(model: ModelFile, path: Path, source: Source | None) -> bool | None:
    if source and (model.formula is None or model.formula.digest is None):
        _warn(f"{path} was not fitted to {source.label}")
        return True
    if source and source.path:
        read_bytes(source.path)
    try:
        settings = None if source else _recipe_settings(path)
        if settings and (source := formula_in(settings["table"])) is None:
            _warn(f"{path} was fitted to a formula, not to {settings['table']}; fit it again")
            return True
        source = source or _formula_nearby(model, path)
        cause = source and formula_difference(model, source)
    except GmdhgenError as error:
        _warn(f"cannot tell whether {path} matches its formula: {error}")
        return None
    if source and cause:
        _warn(f"{path} no longer matches {source.label} ({cause}); fit it again")
    return None if source is None else cause is not None


def _formula_nearby(model: ModelFile, path: Path) -> Source | None:
    if model.formula is None or model.formula.file is None:
        return None
    name = Path(model.formula.file).name
    files = (folder / name for folder in (path.parent, Path()))
    found = next(filter(os.path.isfile, files), None)
    return Source(model.formula.function, found) if found else None


def _recipe_table(path: Path) -> Table | None:
    if (settings := _recipe_settings(path)) is None:
        return None
    if formula := formula_in(settings["table"]):
        raise GmdhgenError(f"the recipe now names the formula {formula.label}; fit it again")
    keys = settings.keys() & {field.name for field in fields(Reading)}
    return _quietly_opened(settings["table"], Reading(**{key: settings[key] for key in keys}))


def _recipe_settings(path: Path) -> Settings | None:
    for found in filter(None, map(find_recipe, (path.parent, Path()))):
        recipe = read_recipe(found)
        for name, settings in recipe.models.items():
            is_it = os.path.realpath(recipe.stored(name)) == os.path.realpath(path)
            if is_it and "table" in settings:
                return settings
    return None


def _namesake(model: ModelFile, path: Path, reading: Reading) -> Table | None:
    """The table that `build` would have named this model after. It is only a guess."""
    columns = model.signature.names
    for folder in (path.parent, Path()):
        file = folder / f"{path.stem}.csv"
        with suppress(GmdhgenError, OSError):
            if file.is_file() and all(map((table := _quietly_opened(file, reading)).has, columns)):
                return table
    return None


def _quietly_opened(path: Path, reading: Reading) -> Table:
    """The fit has already said what there is to say about this file."""
    with warnings.catch_warnings(action="ignore", category=GmdhgenWarning):
        return open_table(path, reading)


def _warn(message: str) -> None:
    warnings.warn(message, GmdhgenWarning, stacklevel=3)
