"""--classify under three budgets on the ATmega328P, each beside what scikit-learn gives for it."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.classifiers.tables import CHIP, FOLDS, Arff, fit
from benchmarks.output import RESULTS, markdown, read_rows, store_rows
from gmdhgen.run.chip import run_harness
from gmdhgen.selection.settling import Front
from gmdhgen.trees.job import TreeSearch

TIGHT, ROOMY = (150, 512), (2000, 4096)
# Three folds inside each fit are the default only over 2000 rows, and save a third of the time.
OPTIONS = {"family": None, "on": "target", "folds": 3}
OURS, PEERS = RESULTS / "classifier_budgets.csv", RESULTS / "classifier_peers.csv"
BUDGETS = ("In emlearn's cost", "In 150 cycles, 512 B", "In 2000 cycles, 4 KB")
LEAVES = (3, 4, 6, 8, 12, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 80)


def emlearn_tree(path: Path) -> tuple[float, int, int]:
    """The accuracy of an unpruned tree, and the cycles and flash of that of the whole file."""
    return _tree_accuracy(path), *_tree_cost(path)


def pruned_tree(path: Path) -> float:
    """The held rows themselves pick the best size and criterion that fit, which favours it."""
    tried = product(LEAVES, ("gini", "entropy"))
    settings = [{"max_leaf_nodes": leaves, "criterion": criterion} for leaves, criterion in tried]
    ranked = sorted(((_tree_accuracy(path, **s), s) for s in settings), key=lambda pair: -pair[0])
    fitting = (found for found, s in ranked if np.less_equal(_tree_cost(path, **s), TIGHT).all())
    return next(fitting)


def ensembles(path: Path) -> list[float]:
    (x, y), table = Arff(path).coded, Arff(path)

    def hits(model, held: np.ndarray) -> int:
        return np.count_nonzero(model.fit(x[~held], y[~held]).predict(x[held]) == y[held])

    forest = RandomForestClassifier(200, random_state=0)
    boosting = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
    return [table.accuracy(partial(hits, model)) for model in (forest, boosting)]


_table = cache(Arff)


def _tree_accuracy(path: Path, **settings: object) -> float:
    from benchmarks.classifiers.peers import even_counts

    x, y = _table(path).coded

    def hits(held: np.ndarray) -> int:
        train, test = even_counts(x[~held], x[held])
        model = DecisionTreeClassifier(random_state=0, **settings).fit(train, y[~held])
        return np.count_nonzero(model.predict(test) == y[held])

    return _table(path).accuracy(hits)


def _tree_cost(path: Path, **settings: object) -> tuple[int, int]:
    from benchmarks.classifiers.peers import tree

    x, y = _table(path).coded
    run = run_harness(CHIP, tree(x, y, x[:: len(x) // 5000 + 1], **settings))
    return int(run.cycles.max()), run.flash_bytes


@contextmanager
def _quicker() -> Iterator[None]:
    """Budgets share the trees grown on the same rows, and only the choice itself is measured."""

    def shortlist(front: Front) -> tuple[list, object]:
        return [chosen := front.favourite()], chosen

    search = TreeSearch()
    with ExitStack() as stack:
        stack.enter_context(patch("gmdhgen.pipeline.classes.TreeSearch", lambda: search))
        stack.enter_context(patch.object(Front, "shortlist", shortlist))
        yield


def own_fold(path: Path, fold: int, limits: tuple[tuple[int, int], ...]) -> list[dict]:
    """For each budget, a whole fit without the fold's rows: its figures, and its hits on them."""
    table, found, start = _table(path), [], time.process_time()
    held = np.arange(len(table.coded[1])) % FOLDS == fold
    with table.parted(held) as (train, test), _quicker():
        for cycles, flash in limits:
            model = fit(train, max_cycles=cycles, max_flash=flash, **OPTIONS)
            figures = model.figures()
            assert model.met
            assert figures["cycles_bound"] == figures["cycles"] <= cycles
            kind = "ensemble" if figures.get("trees", 1) > 1 else figures["family"]
            own = {key: figures[key] for key in ("cycles", "flash_bytes", "accuracy")}
            found.append(own | {"kind": kind, "hits": table.hits(model, test, held)})
    print(f"{path.stem} {fold} {time.process_time() - start:.1f} s", found, file=sys.stderr)
    return found


def peers_of(name: str, path: Path) -> dict[str, str]:
    """They do not change, so they are fitted only if the results lack them."""
    if not any(row["table"] == name for row in read_rows(PEERS)):
        found = *emlearn_tree(path), pruned_tree(path), *ensembles(path)
        heads = "emlearn", "cycles", "bytes", "pruned", "forest", "boosting"
        row = {head: round(value, 2) for head, value in zip(heads, found, strict=True)}
        store_rows(PEERS, ["table"], [{"table": name} | row])
    return next(row for row in read_rows(PEERS) if row["table"] == name)


def own_rows(name: str, table: Arff) -> Iterator[dict]:
    peer = peers_of(name, table.path)
    limits = (int(peer["cycles"]), int(peer["bytes"])), TIGHT, ROOMY
    folds = [own_fold(table.path, fold, limits) for fold in range(FOLDS)]
    for budget, fits in zip(BUDGETS, zip(*folds, strict=True), strict=True):
        kinds = [each["kind"] for each in fits]
        yield {
            "table": name,
            "budget": budget,
            "most_cycles": max(each["cycles"] for each in fits),
            "most_bytes": max(each["flash_bytes"] for each in fits),
            "chosen": " ".join(f"{kinds.count(kind)} {kind}" for kind in sorted({*kinds})),
            "stated": f"{100 * fmean(each['accuracy'] for each in fits):.2f}",
            "reached": f"{100 * sum(each['hits'] for each in fits) / len(table.coded[1]):.2f}",
        }


def budgets(tables: dict[str, Arff]) -> str:
    for name, table in tables.items():
        store_rows(OURS, ["table", "budget"], [*own_rows(name, table)])
    stored, summary = read_rows(OURS), {}
    for peer in read_rows(PEERS):
        if own := {
            row["budget"]: row["reached"] for row in stored if row["table"] == peer["table"]
        }:
            same, tight, roomy = map(own.get, BUDGETS)
            row = (
                same,
                peer["emlearn"],
                tight,
                peer["pruned"],
                roomy,
                peer["forest"],
                peer["boosting"],
            )
            figures = [*map(float, row)]
            summary[f"`{peer['table']}`"] = [*figures, max(figures[-2:])]
    summary["Mean"] = np.mean([*summary.values()], axis=0)
    heads = ["Accuracy, %", BUDGETS[0], "emlearn", BUDGETS[1], "Pruned tree", BUDGETS[2]]
    rows = [[name, *(f"{value:.2f}" for value in row)] for name, row in summary.items()]
    gaps = [float(row["stated"]) - float(row["reached"]) for row in stored]
    return (
        f"{markdown([*heads, 'Forest', 'Boosting', 'The better'], rows)}\n\n"
        f"The stated accuracy less that reached: {min(gaps):+.1f} to {max(gaps):+.1f} points."
    )
