"""A model's C holds only what it needs on its chip, and is safe on any other."""

import re
import subprocess

import numpy as np
import pytest
from msgspec.structs import replace

import gmdhgen
from gmdhgen.chips.dialect import Dialect
from gmdhgen.chips.target import load_target, shipped_names
from gmdhgen.emit.helpers import Helpers
from gmdhgen.emit.options import ExportOptions
from gmdhgen.model.file import read_model
from gmdhgen.pipeline.export import c_outputs
from tests.support import ROOT, STRICT
from tests.toolchains import require_program

SAMPLES = sorted((ROOT / "tests/formats").glob("*-v1.json"))
MODELS = [path for path in SAMPLES if "recipe" not in path.name]
AVR = ["avr-gcc", "-mmcu=atmega328p", "-Os"]


def exported(path, chip, folder, **options):
    """As if it had been fitted for that chip."""
    model, name = read_model(path), path.stem.replace("-", "_")
    model = replace(model, target=replace(model.target, built_with=load_target(chip).built_with))
    texts = c_outputs(model, folder, name, ExportOptions(**options))
    for file, text in texts.items():
        file.write_text(text, encoding="utf-8")
    return texts


def compiled(folder, *command):
    require_program(command[0], command[0])
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_each_shipped_chip_has_its_own_dialect_and_an_unknown_compiler_gets_all():
    families = {chip: load_target(chip).dialect("fixed16").family for chip in shipped_names()}
    own = {
        "atmega328p": "avr",
        "attiny85": "attiny",
        "mcs51": "mcs51",
        "stm8": "stm8",
        "z80": "z80",
    }
    own |= {"atmega2560": "avr", "attiny1614": "avr"}
    assert families == dict.fromkeys(families, "wide") | own
    assert Dialect.of("msp430-elf-gcc 9.3.1 -mmcu=msp430g2553").family == "any"


@pytest.mark.parametrize(
    ("chip", "compiler", "foreign"),
    [
        ("uno", AVR, "mcs51|stm8|z80"),
        ("cortex-m0plus", ["arm-none-eabi-gcc", "-ffreestanding"], "sdcc|avr"),
        ("mcs51", ["clang"], "avr|stm8|z80"),
    ],
)
def test_all_kinds_of_model_compile_as_one_file_and_name_no_other_chip(
    chip, compiler, foreign, tmp_path
):
    texts = {}
    for path in MODELS:
        texts |= exported(path, chip, tmp_path, self_test=True)
    sources = [file for file in texts if file.suffix == ".c"]
    (tmp_path / "all.c").write_text("".join(f'#include "{file.name}"\n' for file in sources))
    for command in ([*compiler, "-std=c99"], ["gcc", "-std=c90"], ["g++", "-xc++"]):
        assert compiled(tmp_path, *command, *STRICT, "-fsyntax-only", "all.c").stderr == ""
    # The self-tests hold results under the rounding of the chip that the samples were fitted for.
    models = "".join(texts[file] for file in sources if "self_test" not in file.name)
    assert re.findall(foreign, models, re.IGNORECASE) == []


@pytest.mark.parametrize(
    ("chip", "compiler", "words"),
    [
        ("cortex-m0plus", AVR, "needs_32_bit_int"),
        ("uno", ["sdcc", "-mstm8"], "lacks the workarounds"),
        ("z80", ["sdcc", "-mstm8"], "lacks the workarounds"),
    ],
)
def test_integer_c_stops_a_compiler_that_it_is_not_safe_with(chip, compiler, words, tmp_path):
    exported(ROOT / "tests/formats/tables-fixed-v1.json", chip, tmp_path)
    done = compiled(tmp_path, *compiler, "-S", "tables_fixed_v1.c")
    assert done.returncode
    assert words in done.stderr


def test_tables_stay_within_reach_behind_64_kb_of_other_constants(tmp_path):
    exported(ROOT / "tests/formats/tables-fixed-v1.json", "uno", tmp_path)
    blocks = (f"const char block{n}[30000] PROGMEM = {{1}};\n" for n in range(3))
    main = f"#include <avr/pgmspace.h>\n{''.join(blocks)}int main(void) {{ return 0; }}\n"
    (tmp_path / "main.c").write_text(main)
    built = compiled(tmp_path, "avr-gcc", "-mmcu=atmega2560", "-Os", "main.c", "tables_fixed_v1.c")
    assert built.returncode == 0, built.stderr
    listed = re.findall(r"(\w+) \w (\w+)", compiled(tmp_path, "avr-nm", "a.out").stdout)
    tables = [int(place, 16) for place, name in listed if name.endswith("_entries")]
    assert max(tables) < 2**15
    assert max(int(place, 16) for place, name in listed if "block" in name) + 30000 > 2**16


@pytest.mark.parametrize("flags", [[], ["-flto", "-fdata-sections", "-Wl,--gc-sections"]])
def test_tables_that_together_pass_a_pointers_reach_do_not_link(flags, tmp_path):
    for name in "abc":
        helpers = Helpers(name, load_target("mega").dialect("fixed16"))
        array = {"type": "int16_t", "name": "t", "length": 16000, "note": "", "lines": ["1"]}
        table = helpers.render("arrays", comment=[], arrays=[array])
        read = helpers.spelled(
            f"int {name}(int at) {{ return {helpers.read('int16_t', 't[at]')}; }}"
        )
        (tmp_path / f"{name}.c").write_text(f"{helpers.text()}{table}{read}\n")

    def linked(names):
        calls = "".join(f"{{ int {name}(int); at = {name}(at); }}" for name in names)
        (tmp_path / "main.c").write_text(f"volatile int at; int main(void) {{ {calls} }}\n")
        files = (f"{name}.c" for name in ["main", *names])
        return compiled(tmp_path, "avr-gcc", "-mmcu=atmega2560", "-Os", *flags, *files)

    assert linked("ab").stderr == ""
    assert (three := linked("abc")).returncode
    assert "tables_of_all_models_exceed_63_KB" in three.stderr


def test_every_table_of_every_kind_of_model_is_counted_for_the_mega(tmp_path):
    texts = {}
    for path in MODELS:
        texts |= exported(path, "mega", tmp_path, self_test=True)
    sources = [file for file in texts if file.suffix == ".c"]
    (tmp_path / "all.c").write_text("".join(f'#include "{file.name}"\n' for file in sources))
    assert compiled(tmp_path, "avr-gcc", "-mmcu=atmega2560", *STRICT, "-c", "all.c").stderr == ""
    listed = compiled(tmp_path, "avr-size", "-A", "all.o").stdout
    found = re.findall(r"gcc_(\w+?)(_test_rows)? +(\d+)", listed)
    assert len(found) > len(MODELS)
    for name, is_test, size in found:
        text = texts[tmp_path / f"{name}{'_self_test' * bool(is_test)}.c"]
        assert 0 <= 256 * int(re.search(r"\.skip (\d+)", text)[1]) - int(size) < 2048


def test_a_thermistor_on_a_cortex_m0plus_fits_on_a_page(tmp_path):
    exported_texts = exported(ROOT / "examples/recipe/models/ntc.json", "cortex-m0plus", tmp_path)
    texts = {path.suffix: text for path, text in exported_texts.items()}
    code = re.sub(r"= \{\n.*?\n\};", ";", texts[".c"], flags=re.DOTALL)
    assert len([line for line in code.splitlines() if line.strip()]) <= 60
    assert not re.search("sdcc|avr", texts[".c"], re.IGNORECASE)


def test_a_clamped_line_needs_no_array(tmp_path):
    t = np.arange(256)
    true = np.interp(t, (40, 168), (250, 31))
    options = {"arithmetic": "fixed16", "scales": {"t": 1, "y": 1}, "max_abs_error": 1}
    model = gmdhgen.fit({"t": t, "y": true}, target="uno", effort="quick", **options)
    assert np.abs(model.predict(t[:, None]) - true).max() <= 1
    source = {path.suffix: path.read_text() for path in model.export(tmp_path, "m")}[".c"]
    assert "static const" not in source
    assert "40, 168)" in source
