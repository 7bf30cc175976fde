"""What Python programs use: `fit`, `load` and the Model that they return."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gmdhgen.arrays import Singles
from gmdhgen.data.table import Table
from gmdhgen.emit.names import checked_name, model_name
from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.files import PathLike, write_files
from gmdhgen.ir.simulate import answers
from gmdhgen.modelfile import ModelFile, read_model
from gmdhgen.options import FitOptions
from gmdhgen.pipeline.export import c_outputs, model_output
from gmdhgen.pipeline.figures import figures


class Model:
    """A fitted model. Get one from `fit` or `load`."""

    def __init__(self, file: ModelFile, origin: Path, inputs: Sequence[Path]) -> None:
        self._file = file
        self._name = model_name(origin.stem)
        self._inputs = [path.absolute() for path in inputs]

    @property
    def met(self) -> bool:
        """Whether the model keeps every limit of its budget."""
        return self._file.met

    def figures(self) -> dict[str, Any]:
        """The errors and the cost, under the keys of `gmdhgen show --json`."""
        return figures(self._file)

    def predict(self, x: PathLike | ArrayLike) -> Singles:
        """The chip's answer for each row of a table, or of an array in the order of `x[]`."""
        names = self._file.signature.input_names
        if isinstance(x, str | os.PathLike):
            rows = Table(Path(x)).numbers(names)
        else:
            rows = np.asarray(x[names] if hasattr(x, "columns") else x, float)  # type: ignore[index]
            if rows.ndim < 2:
                rows = rows.reshape((-1, 1) if len(names) == 1 else (1, -1))
            if rows.shape[1:] != (len(names),):
                raise GmdhgenError(f"expected rows of {names}, not an array of shape {rows.shape}")
        return answers(self._file.point.program, rows, self._file.target.float_rules)

    def export(
        self, out_dir: PathLike = ".", name: str | None = None, *, self_test: bool = False
    ) -> list[Path]:
        """Writes NAME.h and NAME.c, and returns their paths."""
        prefix = self._name if name is None else checked_name(name)
        outputs = c_outputs(self._file, Path(out_dir), prefix, self_test)
        write_files(outputs, self._inputs)
        return list(outputs)

    def verify(
        self, table: PathLike | None = None, *, on: str = "host", target: PathLike | None = None
    ) -> dict[str, Any]:
        """Compiles and runs the C. The keys are those of `gmdhgen verify --json`."""
        from gmdhgen.pipeline.verify import verify

        return verify(self._file, None if table is None else Path(table), on, target).figures()

    def save(self, path: PathLike) -> None:
        write_files(model_output(self._file, Path(path)), self._inputs)


def fit(table: PathLike, *, target: PathLike, **options: Any) -> Model:
    """Fits a CSV table. The options are the flags of `gmdhgen fit`, as in `max_rrse="1%"`."""
    from gmdhgen.pipeline import fit as pipeline

    known = [field.name for field in fields(FitOptions)]
    for name in sorted(options.keys() - known):
        raise TypeError(f"fit() has no option {name!r}; {suggestion(name, known)}")
    chosen = FitOptions(target=target, **options)
    path = Path(table)
    return Model(pipeline.fit(path, chosen), path, [path, *chosen.files])


def load(path: PathLike) -> Model:
    """Opens a model file."""
    return Model(read_model(Path(path)), Path(path), ())
