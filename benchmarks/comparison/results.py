"""The file of results, and the reference figures that they are held against."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from benchmarks.comparison.methods import METHODS
from benchmarks.output import read_rows, store_rows
from benchmarks.tasks import NAMES

Case = tuple[str, int]  # a task and a budget


class Result(msgspec.Struct, frozen=True):
    task: str
    budget: int
    method: str
    rrse: float  # of the chip's outputs on all test rows
    cycles: int  # on the slowest of them
    flash_bytes: int
    fit_seconds: float  # for a peer, its one search for all budgets
    model: str

    @property
    def case(self) -> Case:
        return self.task, self.budget


class Reference(msgspec.Struct, frozen=True):
    """A row of peers.csv: a separate search of the same kinds of peer."""

    task: str
    budget_cycles: int
    best_peer_rrse: float
    best_4kb_rrse: float


def read_results(path: Path) -> list[Result]:
    found = msgspec.convert(read_rows(path), list[Result], strict=False)
    return sorted(found, key=lambda r: (NAMES.index(r.task), r.budget, METHODS.index(r.method)))


def read_references(path: Path) -> dict[Case, Reference]:
    rows = msgspec.convert(read_rows(path), list[Reference], strict=False)
    return {(row.task, row.budget_cycles): row for row in rows}


def store_results(path: Path, new: Iterable[Result]) -> None:
    store_rows(path, ["task", "budget", "method"], map(msgspec.structs.asdict, new))
