import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gmdhgen
from gmdhgen.emit.c import c_files
from gmdhgen.ir.assembly import float_program
from gmdhgen.ir.builder import Builder
from gmdhgen.ir.simulate import simulate
from gmdhgen.run.host import run_on_host
from tests.support import ROOT, STRICT, functions, read_table, signature_of
from tests.toolchains import require_program

COMPILERS = [
    ("gcc", "gcc", ["-std=c99"]),
    ("gcc", "gcc", ["-O2", "-march=native"]),
    ("clang", "clang", ["-std=c99"]),
    ("g++", "g++", ["-x", "c++"]),
    ("avr-gcc", "gcc-avr", ["-mmcu=atmega328p", "-Os"]),
]
AWKWARD = ["RH %", "T (°C)", "2nd", "int", "x", "a*/b", "a b", "a_b", "A_B", "a_b_2", "温度", "/*"]
AWKWARD += ["what??/", "back\\", "two\nlines", "N_INPUTS", "\u202e"]


def write_c(folder, name, function, names):
    signature = signature_of(*names)
    evidence = [f"Error by {' '.join(names)}"]
    for file, text in c_files(
        name, signature, float_program(function, signature), evidence
    ).items():
        (folder / file).write_text(text, encoding="utf-8")


def weighted_sum(count):
    builder = Builder()
    total = builder.coefficient(0.5)
    for at in range(count):
        total = builder.add(total, builder.mul(builder.coefficient(at + 1), builder.input(at)))
    return builder.finish(total)


@pytest.mark.parametrize(("program", "package", "flags"), COMPILERS)
def test_it_builds_without_a_warning(tmp_path, dew_point, program, package, flags):
    require_program(program, package)
    gmdhgen.load(dew_point / "model.json").export(tmp_path, "dew")
    write_c(tmp_path, "awkward", weighted_sum(len(AWKWARD)), AWKWARD)
    write_c(tmp_path, "constant", weighted_sum(0), ["unused"])
    sources = ["dew.c", "awkward.c", "constant.c"]
    subprocess.run([program, *flags, *STRICT, "-c", *sources], cwd=tmp_path, check=True)


def test_two_models_link_into_one_program_from_c_and_cpp(tmp_path):
    require_program("g++", "g++")
    write_c(tmp_path, "one", weighted_sum(1), ["t", "unused"])
    write_c(tmp_path, "two", weighted_sum(2), ["t", "p"])
    includes = '#include "one.h"\n#include "two.h"\n' * 2
    (tmp_path / "part.c").write_text(
        includes + "float both(const float x[]) { return one_predict(x) + two_predict(x); }\n"
    )
    (tmp_path / "main.cpp").write_text(
        includes
        + """
        #include <cmath>
        #include <cstdio>
        extern "C" float both(const float x[]);
        int main() {
            float x[TWO_N_INPUTS] = {1.0f, -1.0f};
            std::printf("%g %g %d", (double)both(x), (double)two_predict(x), one_in_range(x));
            x[ONE_IN_UNUSED] = std::nextafter(-1.0f, -2.0f);
            std::printf(" %d", one_in_range(x));
            x[ONE_IN_UNUSED] = NAN;
            std::printf(" %d", one_in_range(x));
        }
        """
    )
    subprocess.run(["gcc", *STRICT, "-c", "one.c", "two.c", "part.c"], cwd=tmp_path, check=True)
    subprocess.run(
        ["g++", *STRICT, "main.cpp", "one.o", "two.o", "part.o"], cwd=tmp_path, check=True
    )
    assert subprocess.check_output([tmp_path / "a.out"]) == b"1 -0.5 1 0 0"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_fast_math_is_refused(tmp_path, compiler):
    require_program(compiler, compiler)
    write_c(tmp_path, "m", weighted_sum(1), ["t"])
    done = subprocess.run([compiler, "-ffast-math", "-c", "m.c"], cwd=tmp_path, capture_output=True)
    assert done.returncode != 0
    assert b"-fno-fast-math" in done.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_fused_multiply_add_is_kept_out(tmp_path, monkeypatch, compiler):
    require_program(compiler, compiler)
    monkeypatch.setenv("CC", f"{compiler} -march=native")
    model = gmdhgen.load(ROOT / "examples/generated/gas_z.json")
    x = read_table(ROOT / "examples/gas_z.test.csv")[0][:500]
    sources = {path.name: path.read_text() for path in model.export(tmp_path, "m")}
    assert np.array_equal(run_on_host(sources, "m", x), model.predict(x))
    processor = Path("/proc/cpuinfo")
    if processor.exists() and " fma " in processor.read_text():
        sources["m.c"] = sources["m.c"].replace("#pragma", "//")
        assert not np.array_equal(run_on_host(sources, "m", x), model.predict(x))


def test_literals_of_every_size_read_back_as_the_same_float():
    require_program("cc", "gcc")
    random = np.random.default_rng(0)
    sizes = np.float32([*10 ** random.uniform(-12, 12, 120), 1e-12, 1e12, 1, 100, 2**24, 1e-38])
    values = sizes * random.choice(np.float32([-1, 1]), len(sizes))
    builder = Builder()
    total = builder.coefficient(0)
    for at, value in enumerate(values):
        total = builder.add(total, builder.mul(builder.coefficient(value), builder.input(at)))
    signature = signature_of(*(f"x{at}" for at in range(len(values))))
    sources = c_files("m", signature, float_program(builder.finish(total), signature))
    assert np.array_equal(run_on_host(sources, "m", np.eye(len(values))), values)


@settings(max_examples=15)
@given(functions(), st.lists(st.text(max_size=12), min_size=3, max_size=3))
def test_any_function_under_any_names_gives_the_simulators_bits(function, names):
    require_program("cc", "gcc")
    signature, rows = signature_of(*names), np.random.default_rng(0).uniform(-1, 1, (50, 3))
    sources = c_files("m", signature, float_program(function, signature))
    np.testing.assert_array_equal(run_on_host(sources, "m", rows), simulate(function, rows, "ieee"))


@given(functions())
def test_lines_stay_short(function):
    signature = signature_of("temperature", "pressure", "humidity")
    text = c_files("m", signature, float_program(function, signature))["m.c"]
    assert max(map(len, text.splitlines())) <= 100
