"""The rows of a table, as a stored model takes them."""

from dataclasses import dataclass

from gmdhgen.arrays import Floats, Indices
from gmdhgen.data.table import Table
from gmdhgen.signature import Signature


@dataclass(frozen=True)
class ModelRows:
    """`x` is in the order of `x[]`, `y` is the true output, and `lines` are places in the file."""

    x: Floats
    y: Floats | None
    lines: Indices


def model_rows(table: Table, signature: Signature) -> ModelRows:
    """The complete rows, with their outputs if the table has that column."""
    x, output = table.numbers(signature.input_names), signature.output.name
    y = table.numbers([output])[:, 0] if output in table.names else None
    return ModelRows(x.astype("f4").astype(float), y, table.lines)
