"""Every kind of model under old standards, unsafe flags and other vendors' compilers."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from gmdhgen.emit.c import c_files
from gmdhgen.ir.assembly import integer_program
from gmdhgen.ir.builder import Builder
from gmdhgen.run.host import run_on_host
from gmdhgen.signature import Column, Signature
from tests.support import ROOT, STRICT, read_table
from tests.table_models import mixture
from tests.toolchains import require_program

SAMPLES = ROOT / "tests/formats"
STEMS = {"poly": "model", "whole": "fixed", "sorter": "classifier", "lot": "lot"}
STEMS |= {"curves": "tables", "counts": "tables-fixed"}
AVR = ["avr-gcc", "-mmcu=atmega328p", "-Os"]
ARM = ["arm-none-eabi-gcc", "-ffreestanding"]


def sample(name):
    return gmdhgen.load(SAMPLES / f"{STEMS[name]}-v1.json")


def capped():
    """Its clamp has the least int32_t for an end."""
    builder, column = Builder(), Column("x", (-(2.0**31), 1e6), scale=1.0, type="i32")
    signature = Signature((column,), (Column("y", column.range, scale=1.0, type="i32"),))
    core = builder.finish(builder.clamp(builder.input(0, "i32"), -(2**31), 10**6))
    return signature, integer_program(core, signature, "fixed32")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    for name in STEMS:
        more = {"coefficients": "external"} if name in ("curves", "counts") else {}
        sample(name).export(folder, name, self_test=True, host_test=True, **more)
    for name, model in {"wide": mixture("fixed32"), "capped": capped()}.items():
        for file, text in c_files(name, *model).items():
            (folder / file).write_text(text)
    return folder


def built(folder, *command):
    require_program(command[0], command[0])
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("compiler", [["gcc"], ["clang"], AVR, ARM], ids=str)
def test_all_output_is_c90(folder, compiler):
    is_host = compiler[0] in ("gcc", "clang")
    sources = [path.name for path in folder.glob("*.c") if is_host or "host" not in path.name]
    built(folder, *compiler, "-std=c90", *STRICT, "-fsyntax-only", *sources)


def test_a_c90_compiler_with_no_extensions_is_given_none(folder):
    """Keil C51 also keeps some plain words for itself."""
    (folder / "bare").mkdir(exist_ok=True)
    for header in ("stdint.h", "stddef.h"):
        (folder / "bare" / header).touch()
    sources = [path.name for path in folder.glob("*.c") if "host" not in path.name]
    text = built(folder, "gcc", "-std=c90", "-undef", "-nostdinc", "-Ibare", "-E", "-P", *sources)
    kept = "inline|pragma|__\\w+|bit|code|data|[bipx]data|far|small|compact|large|using|sbit|sfr"
    assert "_predict_fixed(" in text
    assert re.findall(rf"\b(?:{kept})\b", text) == []


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", ["whole", "counts", "sorter"])
def test_an_integer_model_and_its_wrapper_keep_their_results_under_ofast(folder, compiler, name):
    sources = f"{name}.c", f"{name}_host_test.c"
    built(folder, compiler, "-Ofast", "-march=native", *STRICT, *sources, "-o", "fast")
    subprocess.run([folder / "fast"], check=True)


@pytest.mark.parametrize(
    "flags", ["-funsafe-math-optimizations", "-ffast-math -fno-finite-math-only"]
)
def test_clangs_unannounced_flags_change_no_result(tmp_path, dew_point, monkeypatch, flags):
    require_program("clang", "clang")
    monkeypatch.setenv("CC", f"clang -O2 -march=native {flags}")
    model, x = gmdhgen.load(dew_point / "model.json"), read_table(dew_point / "train.csv")[0]
    sources = {path.name: path.read_text() for path in model.export(tmp_path, "m")}
    assert np.array_equal(run_on_host(sources, "m", x), model.predict(x))


@pytest.mark.parametrize(
    "chip",
    [
        "--target=arm-none-eabi -mcpu=cortex-m7 -mfloat-abi=hard",
        "--target=riscv32 -march=rv32imf",
        "--target=x86_64 -mfma",
    ],
)
def test_clang_neither_fuses_nor_reorders_for_chips_that_could(folder, chip):
    def code(source, *more):
        flags = [*chip.split(), "-O2", "-ffast-math", "-fno-finite-math-only", "-ffreestanding"]
        return built(folder, "clang", *flags, *STRICT, *more, "-xc", source, "-S", "-o", "-")

    (folder / "loose.txt").write_text((folder / "poly.c").read_text().replace("#pragma", "//"))
    for hazard, more in (("fn?ma", []), ("f(add|mul) reassoc", ["-emit-llvm"])):
        instruction = re.compile(rf"(^\s+v?|= ){hazard}", re.MULTILINE)
        assert instruction.search(code("loose.txt", *more))
        assert not instruction.search(code("poly.c", *more))


@pytest.mark.parametrize(
    ("macros", "pragmas"),
    [
        ("__IAR_SYSTEMS_ICC__=9", ["STDC FP_CONTRACT OFF"]),
        ("_MSC_VER=1929", ["fp_contract (off)"]),
        ("__AVR__ __GNUC__=14", ['GCC optimize ("no-split-wide-types")']),
        ("__AVR__ __GNUC__=7", []),
    ],
)
def test_a_compiler_that_is_not_at_hand_is_given_its_own_pragma(folder, macros, pragmas):
    defined = [f"-D{macro}" for macro in macros.split()]
    text = built(folder, "gcc", "-undef", *defined, "-E", "poly.c")
    assert re.findall(r"#pragma (.*)", text) == pragmas


def test_microsofts_fast_mode_is_refused(folder):
    with pytest.raises(AssertionError, match="reorders the arithmetic"):
        built(folder, "gcc", "-D_M_FP_FAST", "-E", "poly.c")


def test_the_only_header_beyond_cs_own_is_for_the_flash_of_an_avr(folder):
    firmware = [path for path in folder.glob("*.[ch]") if "host" not in path.name]
    included = {
        each for path in firmware for each in re.findall("#include <(.*)>", path.read_text())
    }
    assert included == {"stdint.h", "stddef.h", "avr/pgmspace.h"}
    assert "avr/pgmspace.h" in "".join(map(Path.read_text, (ROOT / "docs").rglob("*.md")))


def test_a_range_check_returns_no_boolean_as_an_int(folder):
    """That would break MISRA's rule 10.3, which cppcheck does not see here."""
    checks = re.findall(r"_in_range\w*\(.*?\n}", (folder / "whole.h").read_text(), re.DOTALL)
    assert len(checks) == 2
    assert all(each.endswith(") ? 1 : 0;\n}") for each in checks)
