"""What a table holds and, if it has a class, how much each column tells of it."""

from typing import Any

import numpy as np

from gmdhgen.bayes.examples import examples_of
from gmdhgen.bayes.measures import measure_table
from gmdhgen.bayes.tally import Tally
from gmdhgen.data.cells import Cells
from gmdhgen.data.classes import describe_classes, read_classes
from gmdhgen.data.nominal import could_be_classes, is_identifier, is_nominal, labels_of
from gmdhgen.data.table import Table
from gmdhgen.errors import GmdhgenError
from gmdhgen.options import FitOptions

Facts = dict[str, Any]


def inspect(table: Table, predict: str | None, ignore: list[str], nominal: list[str]) -> Facts:
    """Under the keys of `gmdhgen inspect --json`. The class is `predict`, or the last column."""
    ignored, labelled = ({table.spelling(name) for name in names} for names in (ignore, nominal))
    columns = [
        _column(name, cells, name in labelled)
        for name, cells in zip(table.names, table.columns, strict=True)
        if name not in ignored
    ]
    facts: Facts = {"rows": len(table.lines), "columns": columns, "class": None}
    usable = {each["name"]: each for each in columns if _is_usable(each, table)}
    output = next(reversed(usable), None) if predict is None else table.spelling(predict)
    if output in ignored:
        raise GmdhgenError(f"{table.label}: {output!r} is the class, so it cannot be ignored")
    inputs = [name for name, each in usable.items() if name != output and not each.get("text")]
    if output is None or not inputs:
        return facts
    cells = table.column(output)
    # Labels that were asked for by name get the fit's own refusal if they are no classes.
    is_asked = predict is not None and (output in labelled or is_nominal(cells))
    if not (is_asked or could_be_classes(cells, output in labelled)):
        return facts
    options = FitOptions(target="", family="bayes", nominal=[*labelled & {*inputs}])
    signature = describe_classes(table, inputs, output, options)
    tally = Tally(examples_of(read_classes(table, signature)[0], signature))
    measures = measure_table(tally)
    for at, name in enumerate(inputs):
        usable[name]["bins"] = tally.binning[at].size
        usable[name]["mutual_information"] = measures.mutual_information[at]
        usable[name]["affinity"] = measures.affinity[at]
    return facts | {
        "class": output,
        "classes": dict(zip(signature.output.labels, tally.class_counts.tolist(), strict=True)),
        "class_entropy": measures.class_entropy,
        "mean_mutual_information": measures.mean_mutual_information,
        "amfds": measures.amfds,
    }


def _is_usable(column: Facts, table: Table) -> bool:
    """A column that the header leaves unnamed mostly numbers the rows."""
    name = column["name"]
    is_named = table.names.count(name) == 1 and not (table.has_header and name in table.unnamed)
    return is_named and column["kind"] in ("numeric", "nominal")


def _column(name: str, cells: Cells, is_labelled: bool) -> Facts:
    facts: Facts = {"name": name, "kind": "empty", "missing": int(cells.gaps().sum())}
    if cells.is_empty:
        return facts
    if (cells.holds_dates or is_identifier(cells)) and not is_labelled:
        return facts | {"kind": "text"}
    if is_labelled or is_nominal(cells):
        return facts | {"kind": "nominal", "labels": list(labels_of(cells))}
    if np.isnan(cells.values).all():
        return facts | {"kind": "text"}
    low, high = float(np.nanmin(cells.values)), float(np.nanmax(cells.values))
    return facts | {"kind": "numeric", "min": low, "max": high, "text": len(cells.words)}
