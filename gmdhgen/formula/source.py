"""Names a formula: FILE:FUNCTION, or a Python callable. Only `opened` runs any of it."""

import ast
import hashlib
import math
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gmdhgen.errors import GmdhgenError
from gmdhgen.files import read_bytes
from gmdhgen.formula.python import Formula, Pick, bound, python_formula

SUFFIXES = (".py", ".c", ".h")


@dataclass(frozen=True)
class Source:
    function: str
    path: Path | None = None
    target: Callable[..., Any] | None = None
    pick: Pick = field(default_factory=Pick)

    def picking(self, names: Sequence[str], number: int) -> "Source":
        """For one of the outputs that the function gives."""
        return replace(self, pick=Pick(tuple(names), number))

    @classmethod
    def parsed(cls, text: str) -> "Source | None":
        file, _, function = text.rpartition(":")
        return cls(function, Path(file)) if file and function.isidentifier() else None

    @property
    def where(self) -> str:
        return f"{self.path}: {self.function}" if self.path else self.function

    @property
    def label(self) -> str:
        return f"{self.path}:{self.function}" if self.path else self.function

    @property
    def stem(self) -> str:
        """What its model is named after. The model's C must not take the formula's place."""
        is_taken = self.path and self.path.stem.casefold() == self.function.casefold()
        is_c = self.path and self.path.suffix.lower() != ".py"
        return f"{self.function}_model" if is_taken and is_c else self.function

    def digest(self) -> str | None:
        """Of the one file, whatever its line ends."""
        if self.path is None:
            return None
        text = read_bytes(self.path).replace(b"\r\n", b"\n")
        return f"sha256:{hashlib.sha256(text).hexdigest()}"

    def opened(
        self, names: Sequence[str], most_endings: float = math.inf
    ) -> AbstractContextManager[Formula]:
        """`most_endings` limits how often a C function may end its program, as that is slow."""
        if self.path is None:
            assert self.target is not None
            return nullcontext(bound(self.target, self.function, names, self.where, self.pick))
        if self.path.suffix.lower() not in SUFFIXES:
            raise GmdhgenError(f"{self.path}: expected a file that ends in {', '.join(SUFFIXES)}")
        read_bytes(self.path)
        if self.path.suffix.lower() == ".py":
            return python_formula(self.path, self.function, names, self.pick)
        from gmdhgen.formula.c import c_formula

        return c_formula(self.path, self.function, names, self.pick, most_endings)


def formula_in(given: object) -> Source | None:
    """The formula that stands where a table may, if it is one."""
    if callable(given) and not hasattr(given, "columns"):
        name = getattr(given, "__name__", "")
        return Source(name if name.isidentifier() else "y", target=given)
    if not isinstance(given, str | os.PathLike):
        return None
    if os.path.exists(given):  # noqa: PTH110
        return _lone_function(Path(given))
    source = Source.parsed(os.fspath(given))
    return source if source and source.path and source.path.suffix else None


def _lone_function(path: Path) -> Source | None:
    """A Python file stands for its function, if only one is public."""
    if path.suffix.lower() != ".py":
        return None
    try:
        body = ast.parse(read_bytes(path)).body
    except (SyntaxError, ValueError) as error:
        raise GmdhgenError(f"{path}: not valid Python: {error}") from error
    names = {s.name for s in body if isinstance(s, ast.FunctionDef) and s.name[0] != "_"}
    return Source(names.pop(), path) if len(names) == 1 else None


def file_of(table: Path) -> Path:
    """The file that holds a table or a formula."""
    source = formula_in(table)
    return source.path if source and source.path else table
