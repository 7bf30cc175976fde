"""The example projects under CMake, Make and Meson, with a space in every path."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import pytest

from tests.glue.tools import MODELS, magnus, run
from tests.support import ROOT
from tests.toolchains import require_chip, require_program


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """The gmdhgen of a virtual environment that is laid out as by a wheel, and is not on PATH."""
    home = tmp_path_factory.mktemp("glue") / "my python"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    shutil.copytree(ROOT / "gmdhgen", packages / "gmdhgen")
    for data in ("templates", "targets"):
        shutil.copytree(ROOT / data, packages / "gmdhgen" / data)
    libraries = [folder for folder in sys.path if folder.endswith("-packages")]
    (packages / "libraries.pth").write_text("\n".join(libraries))
    script, python = home / "bin/gmdhgen", home / "bin/python"
    resident, address = ROOT / "tests/glue/resident.py", home / "socket"
    call = shlex.join(map(str, [python, "-IS", resident, "call", address]))
    script.write_text(f'#!/bin/sh\nexec {call} "$@"\n')
    script.chmod(0o755)
    serve = [python, "-I", resident, "serve", address, "export", MODELS / "dew_point.json"]
    with subprocess.Popen(serve, cwd=home, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline().startswith(b"Wrote")
            yield script
        finally:
            server.kill()


@pytest.fixture(scope="module")
def cmake_dir(command):
    require_program("cmake", "cmake")
    require_program("make", "make")
    folder = run(command, "path", "cmake").strip()
    assert "my python" in folder
    return f"-Dgmdhgen_DIR={folder}"


def escaped(path):
    return str(path).replace(" ", "\\ ")


def configured(route, source, build, command, cmake_dir):
    """The command that builds the project, in parallel."""
    if route == "make":
        variables = [f"GMDHGEN={escaped(command)}", f"BUILD={escaped(build)}"]
        return ["make", "-j4", "-C", source, *variables]
    require_program("ninja", "ninja-build")
    if route == "meson":
        require_program("meson", "meson")
        path = f"{command.parent}{os.pathsep}{os.environ['PATH']}"
        run("meson", "setup", build, source, env=os.environ | {"PATH": path})
        return ["ninja", "-j4", "-C", build]
    run("cmake", "-S", source, "-B", build, "-G", route, cmake_dir)
    return ["cmake", "--build", build, "-j4"]


def edit(path, text):
    time.sleep(0.02)  # longer than a tick of the file system's clock
    path.write_text(text)


@pytest.mark.parametrize("route", ["Ninja", "Unix Makefiles", "make", "meson"])
def test_the_life_of_a_build(route, examples, command, cmake_dir, tmp_path):
    source = examples / (route if route.islower() else "cmake")
    build, model = tmp_path / "my build", examples / "recipe/models/dew_point.json"
    builder = configured(route, source, build, command, cmake_dir)

    def exported():
        return sorted(re.findall(r"Wrote .*?(\w+)\.h", run(*builder)))

    def made():
        patterns = ("dew.[ch]", "ntc.[ch]", "*.o", "weather")
        found = [path for each in patterns for path in build.rglob(each)]
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in found}

    def printed():
        return [float(number) for number in re.findall(r"[\d.]+", run(build / "weather"))]

    # Two models in parallel, one of them under another name than it was fitted under.
    assert exported() == ["dew", "ntc"]
    first, before = printed(), made()
    assert first == pytest.approx([25, magnus(25, 60)], abs=0.2)
    [header] = build.rglob("dew.h")
    assert header.read_text().startswith("/* SPDX-License-Identifier: MIT\n * dew.h: dew point,")
    if source.name == "cmake":
        assert run(build / "thermometer") == f"air {first[0]:.2f} degC\n"

    # A second build does nothing.
    assert exported() == []
    assert made() == before

    # A model that was only saved again is exported once, and nothing is compiled.
    edit(model, original := model.read_text())
    assert exported() == ["dew"]
    assert exported() == []
    assert made() == before
    if route == "make":
        run(*builder, "--question")

    # A failed export fails every build until it is mended, and leaves the old files whole.
    edit(model, original[:500])
    for _ in range(2):
        assert "damaged" in run(*builder, succeeds=False)
    assert made() == before

    # A changed model reaches the program.
    edit(model, json.dumps(json.loads(original) | {"chosen": 0}))
    assert exported() == ["dew"]
    assert printed()[1] != first[1]

    # So does a template that is changed, one that is added, and one that is removed.
    banner, added = source / "house_style/c/banner.j2", source / "house_style/c/model.h.j2"
    edit(banner, "/* Ours */")
    assert "dew" in exported()
    assert header.read_text().startswith("/* Ours */\n/* dew.h")
    edit(added, '{% include "gmdhgen/c/model.h.j2" %}/* The end */\n')
    assert "dew" in exported()
    assert header.read_text().endswith("/* The end */\n")
    added.unlink()
    assert "dew" in exported()
    assert "The end" not in header.read_text()

    # A deleted output comes back.
    header.unlink()
    assert exported() == ["dew"]
    assert header.exists()


def test_avr_firmware_runs_under_simavr_and_ctest_verifies_its_model(examples, cmake_dir, tmp_path):
    require_chip("atmega328p")
    require_program("simavr", "simavr")
    source, build = examples / "cmake-avr", tmp_path / "my build"
    run("cmake", "-S", source, "-B", build, "-DCMAKE_TOOLCHAIN_FILE=atmega328p.cmake", cmake_dir)
    run("cmake", "--build", build)
    serial = run("simavr", "-m", "atmega328p", "-f", "16000000", build / "firmware.elf")
    assert "self-test passed" in serial
    dew_point = float(re.search(r"dew point ([\d.]+)", serial)[1])
    assert dew_point == pytest.approx(magnus(25, 60), abs=0.2)

    ctest, cross = ("ctest", "-V", "--test-dir", build), os.environ | {"CC": "avr-gcc"}
    assert "Passed on a simulated atmega328p" in run(*ctest, env=cross)
    with (examples / "recipe/tables/dew_point.test.csv").open("a") as table:
        table.write("20,50,19\n")
    assert "OVER" in run(*ctest, succeeds=False)


def cmake_project(folder, languages, *lines):
    start = ["cmake_minimum_required(VERSION 3.20)", f"project(p {languages})"]
    (folder / "CMakeLists.txt").write_text(
        "\n".join([*start, "find_package(gmdhgen REQUIRED)", *lines])
    )
    return ["cmake", "-S", folder, "-B", folder / "build"]


def test_a_cmake_project_without_c_and_with_a_target_that_is_no_c_name(examples, cmake_dir):
    configure = cmake_project(
        examples,
        "CXX",
        "gmdhgen_add_model(ntc-model MODEL recipe/models/ntc.json",
        "  NAME ntc POINT 1 OPTIONS --host-test)",
        "add_executable(thermometer cmake/thermometer.cpp)",
        "target_link_libraries(thermometer PRIVATE ntc-model)",
    )
    run(*configure, cmake_dir)
    assert "point 1 of" in run("cmake", "--build", examples / "build")
    assert run(examples / "build/thermometer").startswith("air ")
    assert (examples / "build/gmdhgen/ntc-model/ntc_host_test.c").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("flow", "MODEL <file> is required"),
        ("flow MODLE m.json", "unknown arguments: MODLE"),
        ("flow MODEL m.json TEMPLATES", "no value after TEMPLATES"),
        ("my-flow MODEL m.json", "cannot start a C name"),
    ],
)
def test_cmake_names_a_slip(arguments, complaint, cmake_dir, tmp_path):
    configure = cmake_project(tmp_path, "NONE", f"gmdhgen_add_model({arguments})")
    assert complaint in " ".join(run(*configure, cmake_dir, succeeds=False).split())


def test_make_exports_again_when_the_arguments_change(examples, command):
    require_program("make", "make")
    (examples / "Makefile").write_text(
        f"GMDHGEN = {escaped(command)}\n"
        "include $(shell $(GMDHGEN) path make)\n"
        f"$(call gmdhgen_add_model, m, {escaped(examples)}/recipe/models/$(MODEL), --self-test)\n"
        "all: $(GMDHGEN_SOURCES)\n"
    )
    run("make", "MODEL=ntc.json", cwd=examples)
    assert "Wrote" not in run("make", "MODEL=ntc.json", cwd=examples)
    run("make", "MODEL=dew_point.json", cwd=examples)
    assert "M_IN_RH" in (examples / "generated/m.h").read_text()
    assert (examples / "generated/m_self_test.c").exists()


@pytest.mark.parametrize("route", ["cmake", "make"])
def test_float_code_is_linked_only_if_it_is_called(route, examples, command, cmake_dir):
    require_chip("atmega328p")
    for name, type, function in (("counts", "ntc_input_t", "_fixed"), ("units", "float", "")):
        main = f"{type} x[1];\nint main(void) {{ return ntc_predict{function}(x) > 0; }}\n"
        (examples / f"{name}.c").write_text(f'#include "ntc.h"\n{main}')
    if route == "cmake":
        lines = ["gmdhgen_add_model(ntc MODEL recipe/models/ntc.json)", "link_libraries(ntc)"]
        lines += [f"add_executable({name}.elf {name}.c)" for name in ("counts", "units")]
        chip = f"-DCMAKE_TOOLCHAIN_FILE={examples}/cmake-avr/atmega328p.cmake"
        run(*cmake_project(examples, "C", *lines), chip, cmake_dir)
        run("cmake", "--build", examples / "build")
    else:
        shutil.copy(examples / "recipe/models/ntc.json", examples / "a:b;c.json")
        (examples / "Makefile").write_text(
            f"GMDHGEN = {escaped(command)}\nGMDHGEN_OUT_DIR = build\nCC = avr-gcc\n"
            "include $(shell $(GMDHGEN) path make)\n"
            "$(call gmdhgen_add_model,ntc,a\\:b\\;c.json)\n"
            "all: build/counts.elf build/units.elf\n"
            "build/%.elf: %.c $(GMDHGEN_SOURCES)\n"
            "\t$(CC) -mmcu=atmega328p -Os -Ibuild $(GMDHGEN_CFLAGS) $^ $(GMDHGEN_LDFLAGS) -o $@\n"
        )
        run("make", cwd=examples)
        run("make", "--question", cwd=examples)
    assert "sf3" not in run("avr-nm", examples / "build/counts.elf")
    assert "sf3" in run("avr-nm", examples / "build/units.elf")
