"""The Arduino layout, built by Arduino's own builder against the AVR core."""

import configparser
import json
import re
import subprocess
import threading
from pathlib import Path

import pytest

import gmdhgen
from tests.glue.tools import MODELS, run
from tests.support import ROOT
from tests.toolchains import give_up, require_chip, require_program

CORES = Path("/usr/share/arduino/hardware")


def built(sketch, libraries, folder):
    require_chip("atmega328p")
    require_program("arduino-builder", "arduino-builder")
    if not (CORES / "arduino/avr").is_dir():
        give_up("the AVR core was not found; install the package arduino-core-avr")
    # The core is the same for every sketch, and takes most of the time.
    for each in (folder / "build", core := folder.parent / "arduino-core"):
        each.mkdir(exist_ok=True)
    printed = run(
        *("arduino-builder", "-fqbn", "arduino:avr:uno", "-warnings", "all", "-tools", "/usr/bin"),
        *("-hardware", CORES, "-hardware", "/usr/share/arduino-builder"),
        *("-libraries", libraries, "-build-path", folder / "build", "-build-cache", core),
        # Debian 12's core uses this macro, which its avr-gcc offers only to C.
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__", sketch),
    )
    assert libraries.name not in printed
    assert "WARNING" not in printed
    return folder / "build" / f"{sketch.name}.elf"


def serial_output(firmware, last_words):
    """A sketch never ends, so the simulator is stopped once it has said enough."""
    require_program("simavr", "simavr")
    command, said = ["simavr", "-m", "atmega328p", "-f", "16000000", firmware], ""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as simulator:
        watchdog = threading.Timer(60, simulator.kill)
        watchdog.start()
        while last_words not in said and (line := simulator.stderr.readline()):
            said += line
        watchdog.cancel()
        simulator.kill()
    return said


@pytest.mark.parametrize("timed", ["predict", "predict_fixed", "predict_all_fixed", "classify"])
def test_the_librarys_sketch_passes_and_times_the_call(cli, tmp_path, pump, timed):
    models = {"predict": MODELS / "dew_point.json", "predict_fixed": MODELS / "ntc.json"}
    models["predict_all_fixed"] = ROOT / "tests/formats/outputs-v1.json"
    model, libraries = models.get(timed, pump), tmp_path / "my libraries"
    cli("export", model, "--name=m", "--layout=arduino", "--host-test", "--out-dir", libraries)
    firmware = built(libraries / "m/examples/m_check/m_check.ino", libraries, tmp_path)
    said = serial_output(firmware, "per call")
    assert "m: self-test passed" in said
    cycles = 16 * float(re.search(r"m_(?:eval|classify): ([\d.]+) us per call", said)[1])
    # The sketch's own loop and loads take about 20 cycles, which a quick model cannot hide.
    mean = gmdhgen.load(model).verify(on="target")["cycles_mean"]
    assert cycles == pytest.approx(mean, rel=0.2, abs=30)


def test_the_sketch_of_the_arduino_and_platformio_examples_builds(cli, examples, tmp_path):
    settings = configparser.ConfigParser()
    settings.read(examples / "platformio/platformio.ini")
    sketch = (examples / "platformio" / settings["platformio"]["src_dir"]).resolve()
    libraries = examples / "arduino/libraries"
    cli("export", MODELS / "ntc.json", "--layout", "arduino", "--out-dir", libraries)
    firmware = built(sketch / "thermometer.ino", libraries, tmp_path)
    assert "out of range" in serial_output(firmware, "range"), "the simulated pin is at 0 V"


def test_a_column_name_stays_text_in_the_manifests(cli, tmp_path):
    stored = json.loads((MODELS / "ntc.json").read_text())
    stored["signature"]["outputs"][0]["name"] = 'say "hi"\ndepends=Servo'
    (tmp_path / "m.json").write_text(json.dumps(stored))
    cli("export", "m.json", "--layout", "arduino")
    lines = (tmp_path / "m/library.properties").read_text().splitlines()[1:]
    required = {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"}
    assert {line.partition("=")[0] for line in lines} - required == {
        "category",
        "architectures",
        "includes",
    }
    assert 'say "hi"' in json.loads((tmp_path / "m/library.json").read_text())["description"]
