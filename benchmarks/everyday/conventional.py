"""The tables that firmware usually has: of each kind, the smallest that keeps a job's limit.

Entries have 16 bits, products 32, and the inputs are clamped.
"""

from itertools import product
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from scipy import sparse
from scipy.sparse.linalg import spsolve

ENTRY = "conventional"
_MOST_ENTRIES = 2048
_LAWSON_ROUNDS = 40
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Table(NamedTuple):
    description: str
    source: str


def tables_for(job):
    found = [even(job), *([uneven(job)] if len(job.ranges) == 1 else [])]
    return [table for table in found if table]


def even(job):
    """Knots a power of two apart, with linear or bilinear interpolation."""
    places, y, limit = _in_counts(job)
    spans = places.max(axis=0).tolist()

    def shape(bits):
        return [(span >> own) + 2 for span, own in zip(spans, bits, strict=True)]

    spacings = product(*(range(1, span.bit_length() + 1) for span in spans))
    for bits in sorted(spacings, key=lambda bits: prod(shape(bits))):
        if prod(shape(bits)) > _MOST_ENTRIES:
            break
        if (entries := _minimax(places, y, bits, shape(bits), limit)) is not None:
            widths = [8 if own <= 8 else 16 for own in bits]
            text = _source(
                "even", job, bits=bits, widths=widths, shape=shape(bits), entries=entries.ravel()
            )
            return Table(f"even {'x'.join(map(str, shape(bits)))}", text)
    return None


def uneven(job):
    """A binary search among the pieces, each as long as it can be, with its start and its slope."""
    _, y, limit = _in_counts(job)
    shift = min(int(np.log2(32767 / np.abs(np.diff(y)).max())), 16)

    def line(first, end):
        along = np.arange(end - first)
        slope = round((y[end - 1] - y[first]) / max(along[-1], 1) * 2**shift)
        left = y[first:end] - (slope * along >> shift)
        start = round((left.min() + left.max()) / 2)
        return (first, start, slope) if np.abs(left - start).max() <= limit else None

    pieces, first = [], 0
    while first < len(y):
        good, bad = first + 1, len(y) + 1
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if line(first, middle) else (good, middle)
        pieces.append(line(first, good))
        first = good
    columns = dict(zip(("knots", "starts", "slopes"), zip(*pieces, strict=True), strict=True))
    return Table(f"uneven {len(pieces)}", _source("uneven", job, shift=shift, **columns))


def _in_counts(job):
    """Every input's distance from the low ends, its answer, and the limit."""
    x = job.inputs()
    return x - x[0], job.answers(x) / job.scale, job.limit / job.scale


def _minimax(places, y, bits, shape, limit):
    """Entries within the limit, if Lawson's reweighted least squares finds any."""
    cells, widths = places >> bits, 1 << np.array(bits)
    fractions = places % widths
    corners = np.array(list(product((0, 1), repeat=len(bits))))[:, None]
    columns = np.ravel_multi_index(tuple(np.moveaxis(cells + corners, 2, 0)), shape)
    shares = np.where(corners, fractions / widths, 1 - fractions / widths).prod(axis=2)
    rows = np.broadcast_to(np.arange(len(y)), columns.shape)
    basis = sparse.csr_array(
        (shares.ravel(), (rows.ravel(), columns.ravel())), (len(y), prod(shape))
    )
    weights, ridge = np.full(len(y), 1 / len(y)), 1e-13 * sparse.eye_array(prod(shape))
    for _ in range(_LAWSON_ROUNDS):
        weighted = basis.T * weights
        entries = y.mean() + spsolve((weighted @ basis + ridge).tocsc(), weighted @ (y - y.mean()))
        misses = np.abs(basis @ entries - y)
        # No entries have a largest miss below this weighted mean.
        if weights @ misses**2 > limit**2:
            return None
        # Each product is rounded down, by half a count on average.
        rounded = (entries + len(bits) / 2).round().astype(int)
        found = _interpolated(rounded[columns], fractions, bits)
        if np.abs(found - y).max() <= limit and np.abs(rounded).max() < 2**15:
            return rounded
        weights *= misses + 0.01 * limit
        weights /= weights.sum()
    return None


def _interpolated(corners, fractions, bits):
    """As the C does it: along the last input first."""
    for fraction, own in zip(fractions.T[::-1], bits[::-1], strict=True):
        low, high = corners[::2], corners[1::2]
        corners = low + ((high - low) * fraction >> own)
    return corners[0]


def _source(kind, job, **context):
    inputs = [
        {"name": name, "low": low, "high": high, "type": f"{job.types[name]}_t"}
        for name, (low, high) in job.ranges.items()
    ]
    return _TEMPLATES.get_template("conventional.c.j2").render(
        context, kind=kind, entry=ENTRY, inputs=inputs
    )
