import shutil

import numpy as np
import pytest

from gmdhgen.chips.target_file import find_source
from gmdhgen.errors import GmdhgenError
from gmdhgen.run.chip import run_with, toolchain_of, with_compiler
from gmdhgen.run.harness import Harness
from gmdhgen.run.toolchain import command_words
from tests.toolchains import require_chip

SOURCE = "float m_predict(const float x[]) { return x[0] * x[1]; }"
PRODUCT = Harness.on_floats({"m.c": SOURCE}, "m", np.array([[1.5, 2.5]]))


def run(chip, compiler=None, flags=None):
    require_chip(chip)
    return run_with(with_compiler(toolchain_of(find_source(chip)), compiler, flags), PRODUCT)


@pytest.mark.parametrize("chip", ["atmega328p", "attiny85", "cortex-m0plus", "rv32imc"])
def test_arduinos_flags_leave_a_lone_function_as_it_is(chip):
    plain, linked = run(chip), run(chip, flags="-flto -ffunction-sections -Wl,--gc-sections")
    assert linked.outputs.tolist() == [3.75]
    assert (linked.cycles, linked.stack_bytes) == (plain.cycles, plain.stack_bytes)
    assert 0.8 * plain.flash_bytes <= linked.flash_bytes <= plain.flash_bytes


def test_the_users_flags_come_last():
    assert run("atmega328p", flags="-mmcu=atmega328p -O0").cycles > run("atmega328p").cycles


@pytest.mark.parametrize(
    ("compiler", "flags", "cause"),
    [
        ("no-such-gcc", None, "no-such-gcc was not found; install it and put it on PATH"),
        (None, "-fno-such-flag", "avr-gcc failed: .*-fno-such-flag"),
        (None, "-DA='b", "no closing quotation"),
    ],
)
def test_a_slip_gets_one_line(compiler, flags, cause):
    with pytest.raises(GmdhgenError, match=cause) as caught:
        run("atmega328p", compiler, flags)
    assert "\n" not in str(caught.value)


def test_code_of_another_byte_order_gets_one_line():
    with pytest.raises(GmdhgenError, match="big-endian"):
        run("cortex-m4f", flags="-mbig-endian")


def test_ucsim_is_found_under_its_newer_name(tmp_path, monkeypatch):
    require_chip("stm8")
    real = shutil.which("ucsim_stm8") or shutil.which("sstm8")
    (tmp_path / "ucsim_stm8").write_text(f'#!/bin/sh\n: > "$0.ran"\nexec "{real}" "$@"\n')
    (tmp_path / "ucsim_stm8").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert run("stm8").outputs.tolist() == [3.75]
    assert (tmp_path / "ucsim_stm8.ran").exists()


def test_windows_paths_keep_their_backslashes():
    words = command_words(r'"C:\Program Files\gcc.exe" -IC:\inc', is_windows=True)
    assert words == [r"C:\Program Files\gcc.exe", r"-IC:\inc"]
