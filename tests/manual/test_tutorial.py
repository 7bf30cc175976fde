"""The README's job and the tutorial, from the table to a call in a CMake project."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest

import gmdhgen
from examples.made_up_tables import thermistor_c
from gmdhgen.testing import CompiledModel
from tests.glue.tools import run
from tests.manual.pages import blocks, commands, copy_examples, run_all
from tests.support import ROOT, prose
from tests.toolchains import require_chip, require_program

README, SHOWN = ROOT / "README.md", ROOT / "examples/generated/ntc.json"
STEPS = [words for block in blocks("tutorial.md", "sh") for words in commands(block)]


def test_the_readme_starts_with_the_tutorials_job():
    [words] = commands(blocks(README, "sh")[0])
    assert words[words.index(".venv/bin/gmdhgen") + 1 :] == STEPS[0][1:]
    for page in (README, "tutorial.md"):
        [shown] = blocks(page, "csv")
        assert (ROOT / "examples/ntc.csv").read_text().startswith(shown.removesuffix("...\n"))


def masked(text):
    """Without the figures, which may differ on another processor."""
    return re.sub(r"\d[\d.]*", "N", " ".join(text.split()))


def test_the_readme_shows_the_stored_example(cli):
    """To refresh that, run the README's command with --out-dir examples/generated."""
    assert cli("export", SHOWN).status == 0
    written = " ".join(Path("ntc.c").read_text().split())
    for part in blocks(README, "c")[0].replace("/* ... */", "\n\n").split("\n\n"):
        assert " ".join(part.split()) in written
    assert prose(blocks(README, "text")[0]).strip() in prose(cli("show", SHOWN).out)


def test_the_readmes_formula_gets_into_a_firmware(cli):
    require_chip("atmega328p")
    Path("lamp.py").write_text(blocks(README, "python")[0])
    Path("main.c").write_text(blocks(README, "c")[1])
    (_, *build), link = commands(blocks(README, "sh")[2])
    run_all(cli, [["gmdhgen", *build], [*link, "-Wall", "-Werror"]])
    level = np.arange(1024)
    duty = CompiledModel("duty.json").predict_fixed(level[:, None])
    assert np.abs(duty - 1023 * (level / 1023) ** 2.2).max() <= 1


def test_the_tutorial_gives_a_thermometer_that_keeps_its_limit(cli):
    require_chip("atmega328p")
    require_program("cmake", "cmake")
    copy_examples()
    built, verified, _ = run_all(cli, [[*STEPS[0], "--on=target"], *STEPS[1:]])
    assert built.err == ""
    assert masked(blocks(README, "text")[0]) in masked(built.out)
    fresh, shown = (gmdhgen.load(path).figures() for path in ("ntc.json", SHOWN))
    for key in ("cycles", "flash_bytes"):
        assert fresh[key] == pytest.approx(shown[key], rel=0.25)
    assert "proved bound" in prose(verified.out)
    assert Path("libraries/ntc/examples/ntc_check").is_dir()
    adc = np.arange(66, 970)
    true = thermistor_c(adc)
    # The page on data sheets promises an estimate between the rows, and no bound.
    assert np.abs(gmdhgen.load("ntc.json").predict(adc[:, None]) - true).max() < 0.12

    Path("alarm.c").write_text(blocks("tutorial.md", "c")[0])
    Path("CMakeLists.txt").write_text(blocks("tutorial.md", "cmake")[0])
    shared = "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_POSITION_INDEPENDENT_CODE=ON"
    run("cmake", "-B", "build", f"-Dgmdhgen_DIR={cli('path', 'cmake').out.strip()}", *shared)
    run("cmake", "--build", "build")
    is_too_hot = ctypes.CDLL(str(next(Path("build").glob("libalarm.*")).absolute())).is_too_hot
    clear = np.abs(true - 47.5) > 0.12
    assert [is_too_hot(int(each)) for each in adc[clear]] == (true[clear] > 47.5).tolist()
    assert is_too_hot(1023)
