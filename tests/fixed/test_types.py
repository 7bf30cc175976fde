"""A column's own C type, and the arithmetic that follows from the types."""

import ctypes
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.chips.target import load_target
from gmdhgen.emit.self_test import self_test_files
from gmdhgen.fixed.interface import with_scales
from gmdhgen.model.file import read_model
from gmdhgen.pipeline.bench import timed_job
from gmdhgen.pipeline.chips import repriced
from gmdhgen.pipeline.export import sources
from gmdhgen.run.chip import run_harness, run_on_chip
from gmdhgen.signature import Column, Signature
from tests.support import ROOT, STRICT, write_table
from tests.toolchains import require_chip, require_program

QUICK = ("--effort=quick", "--on=host", "--jobs=1")
FORMULAS = """
def gamma(level): return 255 * (level / 255) ** 2.2
def wide(level): return 4 * level
def below(level): return level - 10
def kelvin(t): return t + 273
"""
BYTES = ("--type=level=uint8", "--target=uno", "--max-abs-error=1", *QUICK)
CALLER = {
    "caller.c": """#include "m_self_test.h"
    float caller_predict(const float x[]) { return x[0] * m_self_test(); }"""
}
SAMPLE = ROOT / "tests/formats/types-v1.json"


@pytest.fixture
def build(cli):
    Path("led.py").write_text(FORMULAS)
    return lambda function, *flags: cli("build", f"led.py:{function}", "--name=m", *flags)


def loaded():
    """m.c as a library, built with every warning, and stopping at any undefined behaviour."""
    require_program("gcc", "gcc")
    checks = (*STRICT, "-Wconversion", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error")
    subprocess.run(["gcc", *checks, "-shared", "-fPIC", "m.c", "-o", "m.so"], check=True)
    return ctypes.CDLL(str(Path("m.so").absolute()))


def test_two_types_are_a_whole_command(build):
    done = build("gamma", "--type=gamma=uint8_t", *BYTES, "--json")
    figures = json.loads(done.out)
    assert (done.status, figures["arithmetic"]) == (0, "fixed16")
    assert figures["types"] == {"level": "uint8_t", "gamma": "uint8_t"}
    assert "\nuint8_t m_eval(uint8_t level);\n" in Path("m.h").read_text()
    library, levels = loaded(), np.arange(256)
    library.m_eval.argtypes, library.m_eval.restype = [ctypes.c_uint8], ctypes.c_uint8
    found = np.array([*map(library.m_eval, range(256))])
    misses = np.abs(found - 255 * (levels / 255) ** 2.2)
    assert misses.max() == pytest.approx(figures["max_abs_error"])
    assert misses.max() <= 1
    # The array's wider type is clamped on its way to the byte.
    library.m_predict_fixed.restype = ctypes.c_int16
    beyond = [library.m_predict_fixed(ctypes.byref(ctypes.c_int16(x))) for x in (-1, 256)]
    assert beyond == [found[0], found[-1]]


@pytest.mark.parametrize(
    ("function", "flags", "words"),
    [
        ("wide", ["--type=wide=uint8"], ["'wide' runs from 0 to 1020", "only 0 to 255", "wider"]),
        ("below", ["--type=below=uint16"], ["'below' runs from -10", "a signed type"]),
        ("gamma", ["--type=gamma=uint8", "--scale=gamma=0.5"], ["counts of 0.5", "0 to 127.5"]),
        ("gamma", ["--type=gamma=uint8", "--range=level=0:256"], ["'level' runs from 0 to 256"]),
        ("gamma", ["--type=gamma=byte"], ["gamma=byte", "uint8, int8"]),
        ("gamma", [], ["'gamma' has no --type or --scale"]),
        ("gamma", ["--type=gamma=uint8", "--arithmetic=float32"], ["--type is for integers"]),
    ],
)
def test_what_a_type_cannot_hold_is_refused_with_the_reason(build, function, flags, words):
    assert build(function, *BYTES, *flags).refused(*words)
    assert not Path("m.c").exists()


@pytest.mark.parametrize(("type", "chip"), [("uint32", "uno"), ("int32", "cortex-m0plus")])
def test_the_whole_range_of_32_bits_goes_in_and_comes_out(cli, type, chip, one_layer):
    require_chip(chip)
    least, most = np.iinfo(type).min, np.iinfo(type).max
    x = np.linspace(least, most, 60).round().astype(np.int64)
    write_table("m.csv", ticks=x, left=most + least - x)
    flags = [f"--type=ticks={type}", f"--type=left={type}", "--max-abs-error=2000", "--folds=2"]
    tests = ("--method=layered", "--self-test", "--host-test")
    assert cli("build", "m.csv", f"--target={chip}", *flags, *QUICK, *tests).status == 0
    model, function = gmdhgen.load("m.json"), loaded().m_eval
    assert model.figures()["arithmetic"] == "fixed32"
    function.restype, *function.argtypes = [getattr(ctypes, f"c_{type}")] * 2
    found = np.array([*map(function, x.tolist())])
    assert np.abs(found - (most + least - x)).max() <= model.figures()["max_abs_error"] <= 2000
    assert model.predict(x).tolist() == found.tolist()
    assert model.verify("m.csv", on="target")["mismatches"] == 0
    Path("main.c").write_text(
        '#include "m_self_test.h"\nint main(void) { return m_self_test(); }\n'
    )
    for files in (["m_host_test.c"], ["main.c", "m_self_test.c"]):
        subprocess.run(["gcc", "-std=c90", *STRICT, "m.c", *files], check=True)
        subprocess.run([Path("a.out").absolute()], check=True, capture_output=True)


@pytest.mark.parametrize("chip", ["atmega328p", "rv32ec", "cortex-m3"])
def test_a_stored_model_of_mixed_types_gives_its_answers_through_every_kind_of_argument(chip):
    require_chip(chip)
    model, rows = gmdhgen.load(SAMPLE), SAMPLE.with_suffix(".answers.csv")
    table = np.loadtxt(rows, delimiter=",", skiprows=1)
    assert model.predict(rows).tolist() == table[:, -2:].tolist()
    found = model.verify(rows, on="target", target=chip)
    assert found["mismatches"] == 0
    assert found["cycles_max"] <= found["cycles_bound"]
    file = repriced(read_model(SAMPLE), load_target(chip))
    texts = sources(file, "m") | self_test_files(
        "m", file.signature, file.point.program, file.target
    )
    assert run_on_chip(chip, texts | CALLER, "caller", np.ones((1, 1))).outputs.tolist() == [0]


@pytest.mark.parametrize("type", ["int16", "int32"])
def test_coefficients_can_be_external_whatever_the_types(type):
    require_program("gcc", "gcc")
    most, quick = np.iinfo(type).max // 2, {"effort": "quick", "on": "host", "method": "layered"}
    types, limits = {"a": "uint8", "y": type}, {"max_abs_error": most / 10, "max_cycles": 1200}
    model = gmdhgen.fit(
        lambda a: min(a / 230, 1) * most, target="uno", types=types, **limits, **quick
    )
    assert model.met
    assert model.verify(coefficients="external")["mismatches"] == 0


@pytest.mark.parametrize("chip", ["mcs51", "atmega328p"])
def test_the_functions_on_arrays_take_no_memory_unless_they_are_called(chip):
    require_chip(chip)
    file = repriced(read_model(SAMPLE.with_name("fixed-v1.json")), load_target(chip))
    texts = sources(file, "model")
    bare = re.sub(r"#ifndef MODEL_WRAPPER.*#undef MODEL_WRAPPER", "", texts["model.h"], flags=re.S)
    assert "predict" not in bare
    whole, alone = (
        run_harness(chip, timed_job(file, texts | {"model.h": header}, np.ones((1, 2)))[0])
        for header in (texts["model.h"], bare)
    )
    assert (whole.flash_bytes, whole.ram_bytes) == (alone.flash_bytes, alone.ram_bytes)


def test_parameters_shun_the_words_of_c_and_cpp(cli, one_layer):
    require_program("g++", "g++")
    x = np.random.default_rng(0).uniform(1, 2, (5, 40))
    columns = dict(zip(("class", "n1", "2nd", "m eval", "Class"), x, strict=True))
    write_table("m.csv", columns, y=x[0] * x[1] + x[2])
    flags = ("--target=uno", "--method=layered", "--folds=2")
    assert cli("build", "m.csv", *flags, *QUICK).status == 0
    assert len(re.findall(r"float \w+[,)]", Path("m.c").read_text().rpartition("m_eval(")[2])) == 5
    subprocess.run(["g++", *STRICT, "-fsyntax-only", "-xc++", "m.c"], check=True)


@given(st.integers(-(2**16), 2**16), st.integers(200, 2**16))
def test_with_no_type_a_reading_just_out_of_range_reaches_the_clamp(low, span):
    ends = float(low), float(low + span)
    signature = Signature((Column("x", ends, ends),), (Column("y", (0, 1)),))
    [column] = with_scales(signature, np.array([ends]).T, "fixed16", {"x": 1}).inputs
    least, most = column.scalar_limits
    assert least <= low - span / 200 - 1
    assert low + span + span / 200 + 1 <= most
    assert column.scalar_type == "i16" or max(-low, low + span) > 32000
