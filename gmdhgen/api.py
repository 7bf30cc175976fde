"""What Python programs use: `fit`, `load` and the Model that they return."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from gmdhgen.arrays import Values
from gmdhgen.data.frames import frame_table, is_frame, output_columns
from gmdhgen.data.sources import open_table
from gmdhgen.data.table import Table
from gmdhgen.emit.blob import to_blob
from gmdhgen.emit.evidence import fault_texts
from gmdhgen.emit.names import checked_name, model_name
from gmdhgen.emit.options import ExportOptions
from gmdhgen.errors import GmdhgenError, suggestion
from gmdhgen.files import PathLike, write_files
from gmdhgen.formula.source import formula_in
from gmdhgen.model.file import ModelFile, read_model
from gmdhgen.options import FitOptions, Reading
from gmdhgen.pipeline.coefficients import with_bounds
from gmdhgen.pipeline.export import at_point, c_outputs, model_output
from gmdhgen.pipeline.output_options import output_names
from gmdhgen.pipeline.predict import array_answers, as_labels, table_answers
from gmdhgen.selection.figures import figures
from gmdhgen.signature import Signature

# A path, an array, a frame, or a mapping from names to columns.
Data = PathLike | ArrayLike | Mapping[str, ArrayLike]
Function = Callable[..., Any]
_Options = TypeVar("_Options", bound=Reading | ExportOptions)


class Model:
    """A fitted model. Get one from `fit` or `load`."""

    def __init__(self, file: ModelFile, origin: Path, inputs: Sequence[Path]) -> None:
        self._file = file
        self._name = model_name(origin.stem)
        self._origin = origin.absolute()
        self._inputs = [path.absolute() for path in inputs]

    @property
    def met(self) -> bool:
        """Whether the model keeps every limit of its budget."""
        return self._file.met

    def figures(self) -> dict[str, Any]:
        """The errors and the cost, under the keys of `gmdhgen show --json`."""
        return figures(self._file)

    def predict(self, x: Data, **reading: Any) -> Values:
        """The chip's answer for each row, or NaN where an input is missing. A classifier
        answers every row, with the label of a class. Several outputs have a column each.

        A table's or frame's columns are found by name; an array's are in the order of `x[]`.
        """
        how = _checked("predict", Reading, reading)
        if isinstance(x, str | os.PathLike) or is_frame(x):
            return as_labels(self._file, table_answers(self._file, _table(x, None, how)))
        return as_labels(self._file, array_answers(self._file, x, how))

    def export(
        self,
        out_dir: PathLike = ".",
        name: str | None = None,
        *,
        point: int | None = None,
        **options: Any,
    ) -> list[Path]:
        """Writes NAME.h and NAME.c, and returns their paths.

        The options are the output flags of `gmdhgen export`, as in `self_test=True`.
        """
        how = _checked("export", ExportOptions, options)
        prefix = self._name if name is None else checked_name(name)
        outputs = c_outputs(at_point(self._file, point), Path(out_dir), prefix, how)
        write_files(outputs, self._inputs)
        return list(outputs)

    def verify(
        self,
        table: Data | None = None,
        y: ArrayLike | None = None,
        *,
        on: str = "host",
        target: PathLike | None = None,
        coefficients: str | None = None,
        against: PathLike | Function | None = None,
        compiler: str | None = None,
        flags: str | Sequence[str] | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """Compiles and runs the C. The keys are those of `gmdhgen verify --json`."""
        from gmdhgen.pipeline.verify import verify

        how, signature = _checked("verify", Reading, reading), self._file.signature
        rows = None if table is None else _model_table(table, y, how, signature)
        if (source := formula_in(against)) is None and against is not None:
            raise GmdhgenError(f"against: {against!r} is neither a function nor FILE.py:FUNCTION")
        return verify(
            self._file, rows, on, target, coefficients, source, compiler=compiler, flags=flags
        ).figures()

    def refit(self, table: Data, y: ArrayLike | None = None, **reading: Any) -> "Model":
        """The model with one unit's coefficients. `met` says whether that unit passes."""
        from gmdhgen.pipeline.refit import Refitter, unit_tables

        how, signature = _checked("refit", Reading, reading), self._file.signature
        refitter = Refitter(self._file)
        rows = _model_table(table, y, how, signature)
        [(name, data)] = unit_tables(self._file, rows, None).items()
        unit = refitter.refit(data, name)
        if unit.unit and "out_of_bounds" in unit.unit.faults:
            raise GmdhgenError(f"{rows.label}: {'; '.join(fault_texts(unit))}")
        files = [Path(table)] if isinstance(table, str | os.PathLike) else []
        return Model(unit, self._origin, [*self._inputs, *files])

    def blob(self) -> bytes:
        """The coefficients as NAME_load reads them."""
        with_bounds(self._file.point.program, self._file.signature)
        return to_blob(self._file.point.program, self._file.signature)

    def report(
        self,
        path: PathLike,
        table: Data | None = None,
        y: ArrayLike | None = None,
        *,
        point: int | None = None,
        **reading: Any,
    ) -> None:
        """Writes the HTML page of `gmdhgen report`."""
        from gmdhgen.pipeline.report import report

        how, signature = _checked("report", Reading, reading), self._file.signature
        rows = None if table is None else _model_table(table, y, how, signature)
        files = [Path(table)] if isinstance(table, str | os.PathLike) else []
        page = report(self._file, f"{self._origin.stem}.json", point, rows, how if files else None)
        write_files({Path(path): page}, [*self._inputs, self._origin, *files])

    def save(self, path: PathLike) -> None:
        write_files(model_output(self._file, Path(path)), self._inputs)


def fit(
    table: Data | Function, y: ArrayLike | None = None, *, target: PathLike, **options: Any
) -> Model:
    """Fits a table's file, an array or a frame. `y` is the output, where it is not among them.

    A function, or the text FILE:FUNCTION, is fitted within its `ranges`.
    The options are the flags of `gmdhgen fit`, as in `max_rrse="1%"`.
    """
    from gmdhgen.pipeline import fit as pipeline

    chosen = _checked("fit", FitOptions, options | {"target": target})
    if source := formula_in(table):
        if y is not None:
            raise GmdhgenError("a formula gives its own output; drop y")
        files = [*filter(None, [source.path]), *chosen.files]
        return Model(pipeline.fit(source, chosen), Path(source.stem), files)
    paths = [Path(table)] if isinstance(table, str | os.PathLike) else []
    rows = _table(table, y, chosen)
    if y is not None:
        if chosen.predict is not None:
            raise GmdhgenError("give y or predict, not both")
        chosen = replace(chosen, predict=rows.names[-len(output_columns(y, {})) :])
    if not isinstance(held := options.get("validation"), str | os.PathLike | None):
        held_x, held_y = held if isinstance(held, tuple) else (held, None)
        outputs = output_names(rows, chosen.predict) or rows.names[-1:]
        names = [name for name in rows.names if name not in outputs or held_y is None]
        names += [] if held_y is None else outputs
        opened: Any = _table(held_x, held_y, replace(chosen, grid=None), names, len(outputs))
        opened = replace(opened, label="the validation data")
        chosen = replace(chosen, validation=opened)
    return Model(pipeline.fit(rows, chosen), [*paths, Path("model")][0], [*paths, *chosen.files])


def load(path: PathLike) -> Model:
    """Opens a model file."""
    return Model(read_model(Path(path)), Path(path), ())


def _model_table(data: Any, y: Any, reading: Reading, signature: Signature) -> Table:
    return _table(data, y, reading, signature.names, len(signature.outputs))


def _table(
    data: Any, y: Any, reading: Reading, names: Sequence[str] = (), outputs: int = 1
) -> Table:
    if not isinstance(data, str | os.PathLike):
        if reading.grid is not None:
            raise GmdhgenError("grid is for a file; give a frame or an array one row for each cell")
        return frame_table(data, y, reading, names, outputs)
    if y is not None:
        raise GmdhgenError("a file holds its own output; name that column with predict=")
    return open_table(data, reading)


def _checked(function: str, kind: type[_Options], options: dict[str, Any]) -> _Options:
    known = [field.name for field in fields(kind)]
    for name in sorted(options.keys() - known):
        raise TypeError(f"{function}() has no option {name!r}; {suggestion(name, known)}")
    return kind(**options)
