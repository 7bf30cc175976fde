"""Holds what a build said against its written C, by way of the documented functions alone."""

import itertools
import math
import re
import subprocess
from pathlib import Path

import numpy as np

from gmdhgen.chips.target_file import find_source
from gmdhgen.model.file import read_model
from gmdhgen.pipeline.bench import timed_job
from gmdhgen.run.chip import run_with, toolchain_of

_DRIVER = """
#include <stdio.h>
#include "model.h"
int main(void)
{
    double row[MODEL_N_INPUTS], answer;
    TAKES x[MODEL_N_INPUTS];
    GIVES y[OUTPUTS];
    int at;
    while (fread(row, sizeof row, 1, stdin) == 1) {
        for (at = 0; at < MODEL_N_INPUTS; at++) x[at] = (TAKES)row[at];
        CALL;
        for (at = 0; at < OUTPUTS; at++) answer = y[at], fwrite(&answer, sizeof answer, 1, stdout);
    }
    return 0;
}
"""
_NUMBER = r"(-?[\d.]+(?:e[-+]?\d+)?)"
_POINTS = 2**17
_CHIP_ROWS = 400
# Where no row says otherwise, an exact table's error may be this many times the stated one.
_BETWEEN_ROWS = 2


def false_claims(job, folder, figures, points=_POINTS):
    """One line for each figure of `figures`, or sentence of the header, that is not true."""
    built = Built(job, Path(folder), figures)
    grid = built.grid(points)
    x = grid.reshape(-1, len(job.ranges))
    answers = built.answers(x)
    found = [*_errors(built, x, answers), *_costs(built)]
    for name, own in zip(job.outputs, answers.T, strict=True):
        found += _shapes(built, name, own.reshape(grid.shape[:-1]))
    return found


class Built:
    def __init__(self, job, folder, figures):
        self.job, self.folder, self.figures = job, folder, figures
        self.is_fixed = any(flag.startswith("--arithmetic=fixed") for flag in job.flags)
        self.header = re.sub(r"\s*\n \*(?!/)\s*", " ", (folder / "model.h").read_text())
        self.box = np.array([*job.ranges.values()], float).T
        if job.rows is not None:
            inputs = job.rows[:, : len(job.ranges)]
            self.box = np.array([inputs.min(axis=0), inputs.max(axis=0)])
        several, fixed = len(job.outputs) > 1, "_fixed" * self.is_fixed
        types = ("model_input_t", "model_output_t") if self.is_fixed else ("float", "float")
        call = f"model_predict_all{fixed}(x, y)" if several else f"y[0] = model_predict{fixed}(x)"
        names = dict(zip(("TAKES", "GIVES"), types, strict=True))
        names |= {"OUTPUTS": len(job.outputs), "CALL": call}
        (folder / "driver.c").write_text(_DRIVER)
        defined = (f"-D{name}={value}" for name, value in names.items())
        command = [
            "cc",
            "-O1",
            "-ffp-contract=off",
            *defined,
            "driver.c",
            "model.c",
            "-o",
            "driver",
        ]
        subprocess.run(command, cwd=folder, check=True)

    def grid(self, points):
        """Every count if they are few, and else an uneven grid with the ends of the ranges."""
        random, most = np.random.default_rng(1), round(points ** (1 / self.box.shape[1]))
        axes = []
        for low, high in self.box.T:
            if self.is_fixed and high - low < most:
                axes.append(np.arange(low, high + 1))
            else:
                axes.append(np.unique(self.given([low, high, *random.uniform(low, high, most)])))
                axes[-1] = axes[-1][(low <= axes[-1]) & (axes[-1] <= high)]
        return np.stack(np.meshgrid(*axes, indexing="ij"), -1)

    def given(self, x):
        return np.round(x) if self.is_fixed else np.float32(x).astype(float)

    def answers(self, x):
        done = subprocess.run(
            [self.folder / "driver"], input=x.tobytes(), capture_output=True, check=True
        )
        steps = [self.figures["scales"][name] if self.is_fixed else 1 for name in self.job.outputs]
        return np.frombuffer(done.stdout).reshape(len(x), -1) * steps

    def limit(self, flag):
        given = (word for word in self.job.flags if word.startswith(f"--max-{flag}="))
        return next((float(word.rpartition("=")[2]) for word in given), math.inf)


def _errors(built, x, answers):
    job, figures, inputs = built.job, built.figures, len(built.job.ranges)
    everywhere = np.abs(answers - job.truth(x)) if job.kind != "noisy" else None
    on_rows = None
    if job.rows is not None:
        on_rows = np.abs(built.answers(job.rows[:, :inputs].copy()) - job.rows[:, inputs:])
    for at, name in enumerate(job.outputs):
        own = figures["outputs"][name] if len(job.outputs) > 1 else figures
        # This computer stands in for the chip, and the output's count is converted to a double.
        slack = 2**-21 * np.abs(answers[:, at]).max()
        stated, most_rmse = own["max_abs_error"], built.limit(f"rmse={name}")
        if figures["met"] and (
            stated > built.limit(f"abs-error={name}") or own["rmse"] > most_rmse
        ):
            yield f"{name}: met, but its own figures are over the limit"
        if on_rows is not None and on_rows[:, at].max() > stated + slack:
            yield f"{name}: a row is off by {on_rows[:, at].max():.6g}, over {stated:.6g}"
        if on_rows is not None and figures["met"] and _rms(on_rows[:, at]) > most_rmse + slack:
            yield f"{name}: met, but the rows' RMSE is {_rms(on_rows[:, at]):.6g}"
        if everywhere is None:
            continue
        worst, allowed = everywhere[:, at].max(), stated
        if own["error_scope"] not in ("all_inputs", "proved"):
            # An estimate is false if the verdict is, or if it is far out.
            limit = built.limit(f"abs-error={name}") if figures["met"] else math.inf
            allowed = min(_BETWEEN_ROWS * stated, math.inf if job.kind == "exact" else limit)
        if worst > allowed + slack:
            yield f"{name}: off by {worst:.6g}, where {stated:.6g} is stated ({own['error_scope']})"
        if figures["met"] and job.kind == "formula" and _rms(everywhere[:, at]) > 1.05 * most_rmse:
            yield f"{name}: met, but the RMSE is {_rms(everywhere[:, at]):.6g}"


def _rms(misses):
    return math.sqrt(np.mean(misses**2))


def _shapes(built, name, answers):
    header, slack = built.header, 1e-9 * np.abs(answers).max() * built.is_fixed
    for at, other in enumerate(built.job.ranges):
        for word, sign in ("falls", 1), ("rises", -1):
            is_said = re.search(rf"\b{name} never {word} as {other} rises", header)
            if is_said and (sign * np.diff(answers, axis=at)).min() < 0:
                yield f"{name} {word} as {other} rises"
    ends = re.findall(rf"\b{name} never leaves {_NUMBER} to {_NUMBER}", header)
    ends += [(low, "inf") for low in re.findall(rf"\b{name} is never below {_NUMBER}", header)]
    ends += [("-inf", high) for high in re.findall(rf"\b{name} is never above {_NUMBER}", header)]
    if built.is_fixed:
        counts = re.search(
            rf"(?:Returns|gives.*?) {name}\b.*?(-?\d+) \.\. (-?\d+)", header
        ).groups()
        ends.append([str(int(end) * built.figures["scales"][name]) for end in counts])
    for pair in ends:
        low, high = (float(end.rstrip(".")) for end in pair)
        low, high = (low, high) if built.is_fixed else np.float32([low, high])
        if answers.min() < low - slack or answers.max() > high + slack:
            yield f"{name} reaches {answers.min():.9g} to {answers.max():.9g}, not {pair}"


def _costs(built):
    """On inputs of our own: the corners, values near zero and values that nearly cancel too."""
    figures, (low, high), random = built.figures, built.box, np.random.default_rng(2)
    toolchain = toolchain_of(find_source(built.job.chip))
    if not figures["met"] and "measured_with" not in figures:
        return  # It may be too large to link.
    shape = min(_CHIP_ROWS, toolchain.rows // 2), len(low)
    usual = random.uniform(low, high, shape)
    small = random.choice([-1, 1], shape) * 10 ** random.uniform(-45, -3, shape)
    rows = [
        *itertools.product(*built.box.T),
        *usual,
        *np.where(random.random(shape) < 0.7, small, usual),
    ]
    texts = {name: (built.folder / name).read_text() for name in ("model.c", "model.h")}
    model = read_model(built.folder / "model.json")
    run = run_with(toolchain, timed_job(model, texts, built.given(np.clip(rows, low, high)))[0])
    found = {"cycles": run.cycles.max(), "flash_bytes": run.flash_bytes, "ram_bytes": run.ram_bytes}
    for key, used in found.items():
        if used > figures[key]:
            yield f"{key}: {used}, where {figures[key]} is stated"
        if not re.search(rf"\b{figures[key]}\b", built.header):
            yield f"{key}: the header does not state {figures[key]}"
    for key, flag in ("cycles", "cycles"), ("flash_bytes", "flash"):
        if figures["met"] and figures[key] > built.limit(flag):
            yield f"{key}: met, but over the limit"
