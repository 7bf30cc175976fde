"""Weka's results and the tables that they rest on, which stand beside the checkout."""

import json
import re
from functools import cache

import numpy as np
import pytest

from gmdhgen.bayes.examples import MISSING, Examples
from gmdhgen.bayes.tally import Tally
from tests.support import ROOT

FOLDER = ROOT.parent / "shared" / "data" / "bayes"
TABLES = ("car", "dermatology", "iris", "nursery", "segment", "tic-tac-toe", "vote")
# Counts to a unit: enough to make every number in the files a whole one.
SCALE = 10**10

needs_reference = pytest.mark.skipif(not FOLDER.is_dir(), reason="../shared is absent")


@cache
def weka():
    return json.loads((FOLDER / "weka_reference.json").read_text())


@cache
def examples(name):
    def cells(text):
        return [cell.strip(" \t'") for cell in text.split(",")]

    lines = [line.strip() for line in (FOLDER / f"{name}.arff").read_text().splitlines()]
    declared = [re.search("{(.*)}", s) for s in lines if s.lower().startswith("@attribute")]
    labels = [found and cells(found[1]) for found in declared]

    def code(cell, known):
        if cell == "?":
            return MISSING
        return known.index(cell) if known else round(float(cell) * SCALE)

    rows = (cells(line) for line in lines if line and line[0] not in "%@")
    codes = np.array([list(map(code, row, labels)) for row in rows])
    *values, classes = (known and len(known) for known in labels)
    return Examples(codes[:, :-1], codes[:, -1], tuple(values), classes)


@cache
def tally(name):
    return Tally(examples(name))


def weka_folds(y, parts=10, seed=1):
    """Weka shuffles with java.util.Random, gathers the classes by swaps, and deals in turn."""
    state, order = seed ^ 0x5DEECE66D, list(range(len(y)))
    for last in range(len(y) - 1, 0, -1):
        while True:
            state = (state * 0x5DEECE66D + 11) % 2**48
            bits, bound = state >> 17, last + 1
            if bits - bits % bound + last < 2**31:
                break
        other = bits % bound if bound & last else bound * bits >> 31
        order[last], order[other] = order[other], order[last]
    gathered = 1
    while gathered < len(y):
        label = y[order[gathered - 1]]
        for at in range(gathered, len(y)):
            if y[order[at]] == label:
                order[gathered], order[at] = order[at], order[gathered]
                gathered += 1
        gathered += 1
    return [np.array(order[part::parts]) for part in range(parts)]
