"""The README's job and the tutorial, from the table to a call in a CMake project."""

import ctypes
from pathlib import Path

import numpy as np

import gmdhgen
from examples.made_up_tables import thermistor_c
from tests.glue.tools import run
from tests.manual.pages import blocks, commands, copy_examples, run_all
from tests.support import ROOT, prose
from tests.toolchains import require_chip, require_program

STEPS = [words for block in blocks("tutorial.md", "sh") for words in commands(block)]


def test_the_readme_starts_with_the_tutorials_job():
    [words] = commands(blocks(ROOT / "README.md", "sh")[0])
    assert words[words.index(".venv/bin/gmdhgen") + 1 :] == STEPS[0][1:]
    for page in (ROOT / "README.md", "tutorial.md"):
        [shown] = blocks(page, "csv")
        assert (ROOT / "examples/ntc.csv").read_text().startswith(shown.removesuffix("...\n"))


def test_the_tutorial_gives_a_thermometer_that_keeps_its_limit(cli):
    require_chip("atmega328p")
    require_program("cmake", "cmake")
    copy_examples()
    built, verified, _ = run_all(cli, STEPS)
    assert built.err == ""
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
