import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from gmdhgen.chips.price_names import ADDED
from gmdhgen.chips.prices import FIGURES
from gmdhgen.chips.target import Target, load_target, shipped_names
from gmdhgen.chips.target_file import aliases_of, find_source, parse
from gmdhgen.errors import GmdhgenError
from gmdhgen.recipe import read_recipe

FORMATS = Path(__file__).parent / "formats"
MINIMAL = 'clock = "8MHz"\nt_add = 120\nt_mul = 160\n'
PRICED = (
    MINIMAL + "[fixed16.prices]\nmargin = 0\ntypical = {}\nflash = {}\nram = {}\nglue.call = 1\n"
)

ADDED_PRICE = rf',"({"|".join(ADDED)})":[-\d.]+'


@pytest.fixture
def own(tmp_path):
    def load(content):
        path = tmp_path / "mychip.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_target(str(path))

    return load


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_chip_is_complete_and_claims_no_hardware(name):
    target = load_target(name)
    assert target.name == name
    assert target.flash_bytes and target.ram_bytes and target.prices and target.built_with
    assert target.provenance in (
        "counted by a cycle-exact simulator",
        "modelled from instruction timings",
    )
    assert target.offers("fixed16") and target.offers("fixed32") == (name != "mcs51")
    assert target.reentrant == (name != "mcs51")
    stored = msgspec.json.encode(target)
    assert msgspec.json.decode(stored, type=Target) == target
    for prices in (target.prices, target.fixed16, target.fixed32):
        # Every model file holds these. An added price is at most a number for each figure.
        rest, added = re.subn(ADDED_PRICE, "", msgspec.json.encode(prices).decode())
        assert len(rest) < 2000
        assert added <= len(FIGURES) * len(ADDED)
    assert b"toolchain" not in stored


@pytest.mark.parametrize(
    ("alias", "chip", "megahertz"),
    [
        ("uno", "atmega328p", 16),
        ("RP2040", "cortex-m0plus", 125),
        ("stm32f103", "cortex-m3", 72),
        ("ch32v003", "rv32ec", 48),
        ("8051", "mcs51", 12),
    ],
)
def test_an_alias_is_its_chip_at_the_usual_clock(alias, chip, megahertz):
    target = load_target(alias)
    assert (target.name, target.clock_hz) == (chip, megahertz * 1_000_000)
    assert target.prices == load_target(chip).prices


def test_a_board_with_its_own_float_library_says_so():
    assert "ROM" in load_target("rp2040").note
    assert "ROM" not in load_target("cortex-m0plus").note


@pytest.mark.parametrize(("typed", "meant"), [("atmega382p", "atmega328p"), ("rp2020", "rp2040")])
def test_an_unknown_name_gets_a_suggestion(typed, meant):
    with pytest.raises(GmdhgenError, match=f"did you mean '{meant}'"):
        load_target(typed)


def test_version_1_files_still_load():
    minimal = load_target(str(FORMATS / "target-v1-minimal.toml"))
    assert minimal == Target(name="target-v1-minimal", clock_hz=8_000_000, t_add=120, t_mul=160)
    full = load_target(str(FORMATS / "target-v1.toml"))
    assert (full.name, full.flash_bytes, full.t_mul) == ("pump-board", 32768, 122.5)
    assert full.prices.mul["zero"] == -68.5
    assert full.fixed16.prices.shifts["shift_left_i16"][:3] == (0, 2, 13)
    assert full.dialect("fixed32").product == "parts"
    assert full.price_list("fixed32").tables.glue["muls"] > 300
    assert not minimal.offers("fixed16")
    assert "user's own" in minimal.provenance
    assert "user's own" in full.provenance


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + MINIMAL.replace("\n", "\r\n"),
        'clock_hz = 8_000_000\nt_add = "15 µs"\nt_mul = "0.02ms"',
        'clock = 8e6\nt_add = "120 cycles"\nt_mul = 160.0',
    ],
)
def test_other_spellings_give_the_same_chip(own, content):
    assert own(content) == own(MINIMAL)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MINIMAL + "t_mull = 3", "unknown key 't_mull'; did you mean 't_mul'"),
        (MINIMAL + "ram = 512", "did you mean 'ram_bytes'"),
        (MINIMAL + "[toolchain]\ncompiller = 'cc'", r"in \[toolchain\]; did you mean 'compiler'"),
        (MINIMAL + "[fixed16]\nprodukt = 'call'", r"in \[fixed16\]; did you mean 'product'"),
        (MINIMAL + "[fixed16]\nt_mul = 50", "both t_add and t_mul.*fixed16"),
        (MINIMAL + "[fixed32.prices]\nshift = {}", "did you mean 'shifts'"),
        (PRICED + "mul.first_neg = 1", "did you mean 'first_negative'"),
        (PRICED + "shifts.shift_left = []", "did you mean 'shift_left_i16'"),
        (PRICED + "glue.ofsets = 1", r"in \[fixed16.prices.glue\]; did you mean 'offsets'"),
        (PRICED + "glue.adds = nan", "fixed16.prices.glue.adds"),
        (PRICED + "glue.adds = '3'", "fixed16.prices.glue.adds"),
        (PRICED + "glue.registers = -1", "fixed16.prices.glue.registers"),
        (PRICED + "add.zero = 1", "unknown key 'zero'"),
        (PRICED.replace("flash = {}", ""), "missing.*flash"),
        (
            MINIMAL + "[classifier]\nmargin = 0\nflash = {}\nram = {}\ncycles.stepz = 1",
            r"in \[classifier.cycles\]; did you mean 'steps'",
        ),
        (MINIMAL + "shipped = true", "unknown key 'shipped'"),
        (MINIMAL + "format_version = 2\nnew_key = 1", "version 2 is newer"),
        (MINIMAL + "clock_hz = 1000", "give the clock once"),
        (MINIMAL + "flash_bytes = 0", "flash_bytes"),
        (MINIMAL + "float_rules = 'fast'", "float_rules"),
        (MINIMAL.replace('"8MHz"', "8"), "under 1 kHz; give a unit"),
        (MINIMAL.replace("120", "1.5e-5"), "a time needs its unit"),
        (MINIMAL.replace("120", "-3"), "t_add"),
        (MINIMAL.replace("120", "nan"), "t_add"),
        (MINIMAL.replace("t_mul = 160", ""), "t_mul is missing"),
        (MINIMAL.replace('"', ""), "not valid TOML.*line 1"),
        (MINIMAL.encode("utf-16"), "not UTF-8"),
        ("", "clock"),
    ],
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(own, content, cause):
    with pytest.raises(GmdhgenError, match=rf"mychip\.toml: .*{cause}") as caught:
        own(content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("read", [read_recipe, lambda path: load_target(str(path))])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("seed = " + "9" * 5000, "digits"),
        ("format_version = 0x" + "f" * 5000, "digits"),
        ("t_add = [-" + "1_" * 400 + "1]", "digits"),
        ("a." * 20000 + "a = 1", "parts"),
        ("[" + "'a' . \"b\"." * 5000 + "a]", "parts"),
        ("x = {y = 1, " + "a." * 20000 + "a = 1}", "parts"),
    ],
    ids=range(6),
)
def test_toml_that_would_exhaust_python_is_refused(read, line, cause, tmp_path):
    path = tmp_path / "big.toml"
    path.write_text(f"# {'.' * 99} {'1.5, ' * 99}\n{line}\n")
    with pytest.raises(GmdhgenError, match=rf"big\.toml: line 2: .* too many {cause}$"):
        read(path)


@pytest.mark.parametrize(
    "damage", [{"clock_hz": 0}, {"t_mul": -1}, {"float_rules": "x"}, {"compiler": "cc"}]
)
def test_a_stored_target_validates_itself(damage):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(msgspec.to_builtins(load_target("uno")) | damage, Target)


def test_pricing_needs_no_heavy_import():
    script = "import sys, gmdhgen.cost.estimate\n"
    script += "print({'scipy', 'unicorn', 'tomlkit'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_headings_give_every_shipped_alias():
    for name in shipped_names():
        assert aliases_of(name) == tuple(parse(find_source(name)).aliases)
