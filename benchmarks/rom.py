"""The stand-ins for the ESP8266's ROM, against the routines in GCC's source for that core."""

import argparse
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.output import markdown, publish
from gmdhgen.calibrate.probes import ordinary_pairs
from gmdhgen.chips.target_file import find_source
from gmdhgen.run.chip import run_with, toolchain_of
from gmdhgen.run.harness import Harness
from gmdhgen.run.toolchain import run_tool, workshop

# The LX106's options. An undefined one counts as 0.
OPTIONS = ("DENSITY", "ABS", "ADDX", "MUL16", "MUL32", "NSA")
# The part of libgcc that holds each routine, and the type of its operands.
ROUTINES = {
    "addsf3": ("addsubsf3", "unsigned"),
    "mulsf3": ("mulsf3", "unsigned"),
    "udivsi3": ("udivsi3", "unsigned"),
    "umulsidi3": ("umulsidi3", "unsigned long long"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="GCC's, as in Debian's gcc-12-source")
    assembly = parser.parse_args().source.resolve() / "libgcc/config/xtensa/lib1funcs.S"
    toolchain, table = toolchain_of(find_source("esp8266")), []
    edges = np.uint32([0, 1, 0x7FFFFF, 0x800000, 0x3F800000, 0x3F800001, 0x7F7FFFFF, 0x7F800000])
    edges = np.r_[edges, edges | 2**31]
    any_bits = np.random.default_rng(0).integers(0, 2**32, (600, 2), np.uint32)
    usual = ordinary_pairs(200).view(np.uint32)
    pairs = np.vstack([usual, any_bits, np.dstack(np.meshgrid(edges, edges)).reshape(-1, 2)])
    config = "".join(f"#define XCHAL_HAVE_{option} 1\n" for option in OPTIONS)
    with workshop({"xtensa-config.h": config}) as folder:
        for name, (part, result) in ROUTINES.items():
            renamed = [f"-D__{each}=gcc_{each}" for each in (*ROUTINES, "subsf3")]
            build = [toolchain.compiler, "-I.", f"-DL_{part}", *renamed, "-c", str(assembly)]
            run_tool([*build, "-o", f"{name}.o"], folder)
            linked = replace(toolchain, flags=(*toolchain.flags, str(folder / f"{name}.o")))
            rows, runs = pairs[pairs[:, 1] > 0] if name == "udivsi3" else pairs, []
            for callee in (f"gcc_{name}", f"__{name}"):
                source = f"{result} {callee}(unsigned, unsigned);\n"
                source += f"unsigned f(const uint32_t x[]) {{ return {callee}(x[0], x[1]); }}\n"
                sources = {"f.c": f"#include <stdint.h>\n{source}"}
                runs.append(run_with(linked, Harness(sources, "f", rows, np.dtype(np.uint32))))
            real, ours = runs
            is_nan = [(run.outputs << 1 > 0xFF000000) & ("sf" in name) for run in runs]
            differ = (real.outputs != ours.outputs) & ~(is_nan[0] & is_nan[1])
            means = [f"{run.cycles[: len(usual)].mean():.0f}" for run in runs]
            counts = real.cycles.max(), ours.cycles.max(), differ.sum()
            table.append([f"`__{name}`", *means, *map(str, counts)])
    heads = ["Routine", "Usual cycles, GCC's", "Stand-in", "Most, GCC's", "Stand-in"]
    publish("rom", "Stand-ins", markdown([*heads, "Results that differ"], table))


if __name__ == "__main__":
    main()
