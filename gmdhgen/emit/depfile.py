"""Tells a build tool what an export depends on, in the format that compilers use."""

import re
from collections.abc import Iterable
from pathlib import Path

from gmdhgen import version


def depfile_text(targets: Iterable[Path], inputs: Iterable[Path]) -> str:
    # An upgrade rewrites the version's file, and may change the C.
    needed = [make_word(path) for path in (*inputs, Path(version.__file__))]
    rule = " \\\n ".join([f"{' '.join(map(make_word, targets))}:", *needed])
    # With a rule of its own, a file that was deleted since does not stop Make.
    return "".join([f"{rule}\n", *(f"{word}:\n" for word in needed)])


def make_word(path: Path) -> str:
    """The path as Make and Ninja read it in a rule."""
    escaped = re.sub(r"[ #]|(?<!^[A-Za-z]):", r"\\\g<0>", path.as_posix())
    return escaped.replace("$", "$$")
