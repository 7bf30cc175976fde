"""Small tables whose answers can be worked out, and random ones."""

import numpy as np
from hypothesis import strategies as st

from gmdhgen.bayes.examples import MISSING, Examples


def table(columns, y, values=None, classes=None):
    """Nominal columns, unless `values` says otherwise."""
    x, y = np.array(columns, np.int64).T, np.array(y, np.intp)
    values = values or [int(column.max()) + 1 for column in x.T]
    return Examples(x, y, tuple(values), classes or int(y.max()) + 1)


def parity(rows, seed):
    """The class is the parity of features 1 and 3. Feature 2 hints at it, the rest are noise."""
    random = np.random.default_rng(seed)
    bits = random.integers(0, 2, (5, rows))
    y = bits[1] ^ bits[3]
    bits[2] = y ^ (random.random(rows) < 0.25)
    return table(bits, y)


def faults(rows, seed, distance=2.5):
    """3% faults, which move two of four noisy ADC readings by `distance` deviations."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.03).astype(int)
    readings = random.normal(size=(4, rows)) + np.outer([0, distance, 0, -distance], y)
    return table(np.rint(512 + 40 * readings), y, [None] * 4)


@st.composite
def tables(draw):
    """Both kinds of feature, gaps, copies of the class, and values and classes with no rows."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, classes = draw(st.integers(1, 120)), draw(st.integers(1, 4))
    values = draw(st.lists(st.none() | st.integers(1, 4), min_size=1, max_size=5))
    y = random.integers(0, classes, rows)
    columns = []
    for size in values:
        noise = random.integers(0, random.integers(1, 6), rows)
        column = 3 * y + noise - 5 if size is None else (y + noise) % size
        columns.append(np.where(random.random(rows) < random.choice([0, 0.2, 1]), MISSING, column))
    return table(columns, y, values, classes)
