"""Keeps the results of pure, costly functions on disk, for the next build.

An entry is named by the digest of all that its result depends on, so none is ever out of date, and
a build gives the same bytes whatever was built before.
"""

import copyreg
import hashlib
import os
import pickle
import platform
import re
import secrets
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TypeVar, TypeVarTuple, cast

import numpy as np
from msgspec import UnsetType

VARIABLE, OFF = "GMDHGEN_CACHE", "off"
MOST_BYTES = 100_000_000
# A process looks at the folder's size at its first entry, and again after so large a share.
_SHARE_UNCHECKED = 0.1
_LEAST_FILE_BYTES = 4096
_OWN_FILE = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{8})?")
_LIBRARIES = ("numpy", "scipy", "scikit-learn")

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


def cached(function: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """The function's result, which must depend on nothing but the arguments.

    It may change none of them, but to draw from a random generator.
    """
    generators = [each.bit_generator for each in arguments if isinstance(each, np.random.Generator)]
    result, states = cached_by(
        (function, arguments), lambda: (function(*arguments), [each.state for each in generators])
    )
    for generator, state in zip(generators, states, strict=True):
        generator.state = state
    return result


def cached_by(key: object, compute: Callable[[], _Result]) -> _Result:
    """`key` must hold all that the result depends on, but for the code that computes it."""
    store = _store(os.environ.get(VARIABLE, ""))
    name = digest((_installation(), key)) if store else ""
    content = store.read(name) if store else None
    if content is None:
        content = pickle.dumps(compute(), pickle.HIGHEST_PROTOCOL)
        if store:
            store.write(name, content)
    # A new result is unpickled too, as the layout of an array decides the last bits of its sums.
    return cast(_Result, pickle.loads(content))


def digest(value: object) -> str:
    pickler = pickle.Pickler(content := BytesIO(), pickle.HIGHEST_PROTOCOL)
    # Else the bytes would also tell which equal parts are one object.
    pickler.fast = True
    # Else pickle would look for this one in every module, and so load those that wait for use.
    pickler.dispatch_table = {**copyreg.dispatch_table, UnsetType: lambda _: (UnsetType, ())}
    pickler.dump(value)
    return hashlib.sha256(content.getbuffer()).hexdigest()


class _Store:
    """A file for each entry. One that cannot be read or written is only worked out again."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._unchecked = folder, MOST_BYTES

    def read(self, name: str) -> bytes | None:
        try:
            # Its checksum shows a file that is cut off or damaged.
            content = zlib.decompress((self._folder / name).read_bytes())
        except (OSError, zlib.error):
            return None
        with suppress(OSError):
            os.utime(self._folder / name)
        return content

    def write(self, name: str, content: bytes) -> None:
        room = _SHARE_UNCHECKED * MOST_BYTES
        if len(content) > room:
            return
        self._unchecked += max(len(content), _LEAST_FILE_BYTES)
        draft = self._folder / f"{name}.{secrets.token_hex(4)}"
        with suppress(OSError):
            if self._unchecked > room:
                self._trim(MOST_BYTES - 2 * room)
            try:
                draft.write_bytes(zlib.compress(content, 0))
                draft.replace(self._folder / name)
            finally:
                draft.unlink(missing_ok=True)

    def _trim(self, most: float) -> None:
        """Those that were used longest ago go first."""
        files = []
        for each in os.scandir(self._folder):
            with suppress(OSError):
                if _OWN_FILE.fullmatch(each.name):
                    files.append((each.stat().st_mtime_ns, each.stat().st_size, each.path))
        for _, size, path in sorted(files, reverse=True):
            if (most := most - max(size, _LEAST_FILE_BYTES)) < 0:
                Path(path).unlink(missing_ok=True)
        self._unchecked = 0


@cache
def _store(setting: str) -> _Store | None:
    """None unless the folder is this user's alone, since an entry can hold data, and run code."""
    if setting.lower() == OFF:
        return None
    from platformdirs import user_cache_path

    try:
        parent = Path(setting).expanduser().absolute() if setting else user_cache_path()
        # With no home, the user's cache would be a folder "~" here.
        if not parent.is_absolute():
            return None
        (folder := parent / "gmdhgen").mkdir(0o700, parents=True, exist_ok=True)
        found = folder.stat()
    except (OSError, RuntimeError):
        return None
    is_open = sys.platform != "win32" and (found.st_uid != os.getuid() or found.st_mode & 0o077)
    return None if is_open else _Store(folder)


@cache
def _installation() -> str:
    """Of our source, the numeric libraries and the computer, whose processor picks their code."""
    from importlib.metadata import version

    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest((sources, [*map(version, _LIBRARIES)], sys.version, platform.node()))
