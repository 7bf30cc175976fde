"""Classifiers under budgets, against Weka, score by score, and the time to fit one."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.classifiers.budgets import budgets
from benchmarks.classifiers.tables import CHIP, NAMES, Arff, fit
from benchmarks.output import markdown, publish
from benchmarks.tasks import DEFAULT_DATA
from gmdhgen.options import SCORES

Tables = dict[str, Arff]
# Plain K2 learns from all rows, so its own folds change nothing here but the time.
PLAIN = {"folds": 2}
PAPERS_PARENTS = 4
TITLES = {
    "budgets": "Under a budget",
    "weka": "Against Weka",
    "scores": "The seven scores",
    "speed": "Time to fit",
}


def weka(tables: Tables) -> str:
    rows = []
    for name, table in tables.items():
        reference = json.loads(table.path.with_name("weka_reference.json").read_text())
        hits, size = (
            reference["cross_validation"][name]["mod10_correct_per_fold"],
            table.coded[1].size,
        )
        theirs, ours = 100 * sum(hits) / size, table.own_accuracy(**PLAIN)
        rows.append(
            [f"`{name}`", str(size), f"{theirs:.2f}", f"{ours:.2f}", f"{ours - theirs:+.2f}"]
        )
    return markdown(["Accuracy, %", "Rows", "Weka", "gmdhgen", "Difference"], rows)


def scores(tables: Tables) -> str:
    def measured(table: Arff, score: str) -> tuple[float, float, int]:
        options = PLAIN | {"score": score, "max_parents": PAPERS_PARENTS}
        figures = fit(table.path, **options).figures()
        return table.own_accuracy(**options), 100 * figures["link_density"], figures["table_bytes"]

    found = np.array([[measured(table, score) for score in SCORES] for table in tables.values()])
    parts = (("Accuracy, %", 1, fmean), ("Link density, %", 0, fmean), ("Table bytes", 0, median))
    texts = []
    for (title, digits, middle), values in zip(parts, found.transpose(2, 0, 1), strict=True):
        named = {f"`{name}`": row for name, row in zip(tables, values, strict=True)}
        named["Mean" if middle is fmean else "Median"] = [middle(each) for each in values.T]
        rows = [[name, *(f"{v:.{digits}f}" for v in row)] for name, row in named.items()]
        texts.append(markdown([title, *(f"`{score}`" for score in SCORES)], rows))
    return "\n\n".join(texts)


def speed(tables: Tables) -> str:
    """The whole command on 10,000 rows, measuring included."""
    from sklearn.datasets import make_classification

    x, y = make_classification(10_000, 12, n_informative=6, n_classes=4, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        made_up, names = Path(folder, "made_up.csv"), [*(f"x{at}" for at in range(12)), "class"]
        np.savetxt(made_up, np.c_[x, y], "%.6g", ",", header=",".join(names), comments="")
        words = ["fit", made_up, "--classify=class", f"--target={CHIP}", "--max-cycles=2000"]
        words += ["--max-flash=4KB", "--jobs=1", "-o", Path(folder, "model.json")]
        start = sum(os.times()[2:4])
        command = [sys.executable, "-m", "gmdhgen", *words]
        subprocess.run(command, capture_output=True, check=True)
    return f"10,000 rows of 12 inputs take {sum(os.times()[2:4]) - start:.1f} CPU seconds."


def main() -> None:
    parts = {part.__name__: part for part in (budgets, weka, scores, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tables", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA / "bayes", metavar="FOLDER")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is no folder; see docs/design/benchmarks/classifiers.md")
    tables = {name: Arff(options.data / f"{name}.arff") for name in options.tables}
    for part in options.parts:
        # The tables of this part hold the stored rows of earlier runs too.
        command = "python -m benchmarks.classifiers --parts budgets" if part == "budgets" else None
        publish("classifiers", TITLES[part], parts[part](tables), command=command)


if __name__ == "__main__":
    main()
