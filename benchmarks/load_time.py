"""Time and memory to read a million rows of 10 columns. Needs Linux."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from openpyxl import Workbook

from benchmarks.output import markdown, publish

COLUMNS = 10
# A fresh process, so that the time includes importing the libraries that read tables.
READER = """
import sys, time
from pathlib import Path
from gmdhgen.data.sources import open_table
start = time.process_time()
table = open_table(sys.argv[1])
values = table.numbers(table.names[1:])
peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(time.process_time() - start, peak, values.sum())
"""


def measured(form: str, path: Path, values: np.ndarray) -> list[str]:
    command = [sys.executable, "-c", READER, str(path)]
    seconds, kilobytes, total = map(float, subprocess.check_output(command).split())
    if not np.isclose(total, values[:, 1:].sum(), rtol=1e-12):
        sys.exit(f"{form}: misread")
    sizes = (path.stat().st_size / 1e6, kilobytes * 1024 / 1e6)
    return [form, f"{len(values):,}", f"{seconds:.1f}", *(f"{size:.0f}" for size in sizes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    values = np.random.default_rng(0).uniform(0, 1000, (rows, COLUMNS)).round(4)
    names = [f"c{at}" for at in range(COLUMNS)]
    header = ",".join(names) + "\n"
    lines = [",".join(map(repr, row.tolist())) + "\n" for row in values]
    plain = header + "".join(lines)
    dated = header + "".join(f"2024-01-31 12:00:00,{line.partition(',')[2]}" for line in lines)
    texts = {
        "Commas": plain,
        "Semicolons and decimal commas": plain.replace(",", ";").replace(".", ","),
        "Commas, with dates in one column": dated,
    }
    table = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        for form, text in texts.items():
            path.write_text(text)
            table.append(measured(form, path, values))
        book, some = Workbook(write_only=True), values[: rows // 50]
        sheet = book.create_sheet()
        for row in [names, *some.tolist()]:
            sheet.append(row)
        book.save(path)
        table.append(measured("`.xlsx`", path, some))
    heads = ["File", "Rows", "CPU seconds", "MB on disk", "MB of memory"]
    publish("fit_time", "Reading a table", markdown(heads, table))


if __name__ == "__main__":
    main()
